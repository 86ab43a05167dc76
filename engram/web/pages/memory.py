"""One memory: its text, its history, and who has recalled it."""

from __future__ import annotations

import asyncio
from operator import itemgetter

from aiohttp import web

from buffer.api.audit import Audit
from buffer.api.browsing import Repeats
from buffer.api.changes import Changes
from buffer.api.reading import Hidden, History, Show, Written
from buffer.api.review import Run
from buffer.kinds import CAPTURED_KINDS
from engram.features.review.review_queue import diff
from engram.store.lineage import CURRENT, ERASED, FORGOTTEN, PROPOSED, REJECTED, REPLACED
from engram.web.page_request import PAGE_REQUEST

_STEPS, _DIFFS, _TRACES = 100, 5, 20
_NEVER_A_BASE = (ERASED, PROPOSED, REJECTED)


async def memory(request: web.Request) -> web.Response:
    asking, named = request[PAGE_REQUEST], request.match_info["id"].lower()
    # As a recall, looking at the audit trail would lengthen it.
    history = await asking.ask(History(id=named, glance=True))
    versions = history["versions"]
    shown = next((each for each in versions if each["id"].startswith(named)), versions[-1])
    if "latest" in asking.query and shown["state"] == REPLACED:
        heads = (each for each in reversed(versions) if each["state"] in (CURRENT, FORGOTTEN))
        shown = next(heads, shown)
    captured = shown.get("kind") in CAPTURED_KINDS and shown["state"] in (CURRENT, FORGOTTEN)
    diffs = await asyncio.to_thread(_diffs, versions)
    written = [
        {**each, "time": each["written"], "diff": diffs.get(each["id"])} for each in versions
    ]
    steps = [*written, *history["changes"]]
    now = await asking.ask(Show(id=shown["id"], glance=True)) if shown["state"] == CURRENT else None
    return await asking.page(
        "memory",
        memory={**shown, "file_changes": now and now.get("file_changes")},
        seen=history["seen"],
        changes=await asking.ask(Changes(id=shown["id"], glance=True))
        if shown["state"] == CURRENT
        else None,
        original=versions[0],
        repeats=await asking.ask(Repeats(id=shown["id"])) if captured else None,
        current=[each for each in versions if each["state"] == CURRENT and each is not shown],
        steps=sorted(steps, key=itemgetter("time"), reverse=True)[:_STEPS],
        earlier_steps=max(len(steps) - _STEPS, 0),
        versions=[each["id"] for each in versions],
        forgettings=[each["id"] for each in history["changes"] if each["type"] == "forgotten"],
        traces=(await asking.ask(Audit(memory=shown["id"], limit=_TRACES)))["traces"],
        most_traces=_TRACES,
    )


def _diffs(versions: list[Written | Hidden]) -> dict[str, list[Run]]:
    """The latest versions, each against the last before it that was ever in force."""
    diffs = {}
    for number, version in list(enumerate(versions))[-_DIFFS:]:
        held = [each for each in versions[:number] if each["state"] not in _NEVER_A_BASE]
        if held and version["state"] != ERASED:
            diffs[version["id"]] = diff(str(held[-1].get("text")), str(version.get("text")))
    return diffs


routes = [web.get("/memory/{id}", memory)]
