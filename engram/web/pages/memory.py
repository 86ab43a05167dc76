"""One memory: its text, its history, and who has recalled it."""

from __future__ import annotations

import asyncio

from aiohttp import web

from buffer.wire import Json
from engram.features.review.review_queue import diff
from engram.store.lineage import CURRENT, ERASED, PROPOSED, REJECTED
from engram.web.page_request import VISIT

_STEPS, _DIFFS, _TRACES = 100, 5, 20
_NEVER_A_BASE = (ERASED, PROPOSED, REJECTED)


async def memory(request: web.Request) -> web.Response:
    visit, named = request[VISIT], request.match_info["id"].lower()
    # As a recall, looking at the audit trail would lengthen it.
    history = await visit.call("history", id=named, glance=True)
    versions: list[Json] = history["versions"]
    shown = next((each for each in versions if each["id"].startswith(named)), versions[-1])
    await asyncio.to_thread(_add_diffs, versions)
    steps = [each | {"time": each["written"]} for each in versions] + history["changes"]
    return await visit.page(
        "memory",
        memory=shown,
        current=[each for each in versions if each["state"] == CURRENT and each is not shown],
        steps=sorted(steps, key=lambda step: step["time"], reverse=True)[:_STEPS],
        earlier_steps=max(len(steps) - _STEPS, 0),
        versions=[each["id"] for each in versions],
        forgettings=[each["id"] for each in history["changes"] if each["type"] == "forgotten"],
        traces=(await visit.call("audit", memory=shown["id"], limit=_TRACES))["traces"],
        most_traces=_TRACES,
    )


def _add_diffs(versions: list[Json]) -> None:
    """The latest versions, each against the last before it that was ever in force."""
    for number, version in list(enumerate(versions))[-_DIFFS:]:
        held = [each for each in versions[:number] if each["state"] not in _NEVER_A_BASE]
        if held and version["state"] != ERASED:
            version["diff"] = diff(held[-1]["text"], version["text"])


routes = [web.get("/memory/{id}", memory)]
