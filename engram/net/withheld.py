"""What a token may not read: text that was forgotten or rejected, or has expired."""

from __future__ import annotations

import asyncio
from functools import partial

import orjson

from buffer import clock
from buffer.api.request import Naming, Request
from buffer.errors import Forbidden, NotFound
from buffer.wire import Json
from engram.features.reading.queries import NOTHING_FOUND
from engram.recall.reader import Reader
from engram.service.core import Service
from engram.service.target import Target, lineage_of, target_of
from engram.store.lineage import (
    CURRENT,
    ERASED,
    FORGOTTEN,
    REJECTED,
    VERSION_TYPES,
    Lineage,
    blanked,
    fold,
)
from engram.store.log import listed
from engram.store.redaction import REDACTION_TYPE
from engram.store.sqlite import IN_LIST

Page = list[tuple[int, str]]  # events as lines, each with its position
_MAY_HIDE_SOME = f"""
SELECT DISTINCT memory FROM events
WHERE memory {IN_LIST} AND (+type NOT IN {VERSION_TYPES} OR body ->> 'expires' <= ?)
"""


def hidden_in(lineage: Lineage) -> set[str]:
    """The versions that were put away, and those that would give their text away."""
    now, versions = clock.now(), lineage.versions.values()
    gone = {
        each.id: each
        for each in versions
        if each.forgotten_by or each.state in (FORGOTTEN, REJECTED, ERASED) or each.expired(now)
    }
    standing = {each.id for each in lineage.in_state(CURRENT)} - gone.keys()
    if gone and not standing:
        return set(lineage.versions)
    texts = {each.body.get("text") for each in gone.values()}
    # Writing a memory anew does not bring back the past that was forgotten with it.
    past = max((each.event["time"] for each in gone.values() if each.forgotten_by), default="")
    return {
        each.id for each in versions if each.event["time"] <= past or each.body.get("text") in texts
    } - standing


async def answer(service: Service, request: Request[Json]) -> Json:
    """The service's answer, less what is hidden."""
    name, params = request.route, request.params
    if name == "restore":
        _require_own(
            request,
            await target_of(service, Naming(**params), FORGOTTEN),
        )
    elif name == "similar":
        await _require_readable(service, params)
    elif name == "observations" and params.get("replaces"):  # it would inherit tags and data
        await _require_readable(service, {"id": str(params["replaces"])})
    found = await service.handle(request)
    if name == "show":
        await _require_readable(service, {"id": found["id"]})
    elif name == "history":
        hidden = await service.indexer.read(partial(_hidden_of, {found["memory"]}))
        return _history(found, hidden)
    elif params.get("as_of") and found.get("hits"):
        memories = {hit["memory"] for hit in found["hits"]}
        hidden = await service.indexer.read(partial(_hidden_of, memories))
        found["hits"] = [hit for hit in found["hits"] if hit["id"] not in hidden]
        if "verdict" in found and not found["hits"]:
            found |= NOTHING_FOUND
    return found


async def event_lines(service: Service, page: Page) -> Page:
    """Every event keeps its place and its links, so a reader's cursor and fold still work."""
    events = {seq: orjson.loads(line) for seq, line in page}
    memories = listed({event["body"].get("memory") for event in events.values()})
    doubtful = await service.log.rows(_MAY_HIDE_SOME, memories, clock.now())
    lineages = await service.log.events_of([memory for (memory,) in doubtful])
    hidden = await asyncio.to_thread(
        lambda: {id_ for each in lineages.values() for id_ in hidden_in(fold(each))}
    )

    def shown(event: Json) -> Json:
        body = event["body"]
        about = body["targets"] if "note" in body and "targets" in body else [event["id"]]
        if hidden.isdisjoint(about) and event["type"] != REDACTION_TYPE:  # it can test a guess
            return event
        return event | {"body": blanked(event)["body"] | {"withheld": True}}

    return [(seq, orjson.dumps(shown(event)).decode()) for seq, event in events.items()]


def _hidden_of(memories: set[str], reader: Reader) -> set[str]:
    return {id_ for memory in memories for id_ in hidden_in(lineage_of(reader, memory))}


def _history(found: Json, hidden: set[str]) -> Json:
    versions = [
        {name: each[name] for name in ("id", "state", "written")} if each["id"] in hidden else each
        for each in found["versions"]
    ]
    for change in found["changes"]:
        if not hidden.isdisjoint(change["targets"] or ()):
            change.pop("note", None)
    return found | {"versions": versions}


async def _require_readable(service: Service, params: Json) -> None:
    target = await target_of(service, Naming(**params))
    if target.named.state != ERASED and target.named.id in hidden_in(target.lineage):
        raise NotFound(f"memory {target.named.id[:8]} was forgotten or rejected, or has expired")


def _require_own(request: Request[object], target: Target) -> None:
    """Or else a token could read anything that an agent or a script forgot, by restoring it."""
    version = target.version()
    forgetting = (event for event in target.lineage.events if event["id"] in version.forgotten_by)
    if any(event["body"].get("agent") != request.caller.agent for event in forgetting):
        raise Forbidden(
            f"another forgot {version.id[:8]}, and a token restores only what it forgot"
        )
