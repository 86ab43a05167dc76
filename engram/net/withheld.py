"""What a token may not read: text that was forgotten or rejected, or has expired."""

from __future__ import annotations

import asyncio
from functools import partial
from typing import Any

import orjson

from buffer import clock
from buffer.api.erasing import Restore
from buffer.api.filters import Filters
from buffer.api.reading import Hidden, History, Past, Search, Show, Similar
from buffer.api.request import Naming, Request
from buffer.api.writing import Observe
from buffer.errors import Forbidden, NotFound
from buffer.records import Event, Memory
from engram.features.reading.queries import NOTHING_FOUND
from engram.recall.reader import Reader
from engram.service.core import Service
from engram.service.target import Target, lineage_of, target_of
from engram.store.lineage import (
    CURRENT,
    ERASED,
    FORGOTTEN,
    REJECTED,
    Lineage,
    blanked,
    fold,
)
from engram.store.memory_ids import changed_or_expired
from engram.store.redaction import REDACTION_TYPE

Page = list[tuple[int, str]]  # events as lines, each with its position


def hidden_in(lineage: Lineage) -> set[str]:
    """The versions that were put away, and those that would give their text away."""
    now, versions = clock.now(), lineage.versions.values()
    gone = {
        each.id: each
        for each in versions
        if each.forgotten_by or each.state in (FORGOTTEN, REJECTED, ERASED) or each.expired(now)
    }
    in_force = {each.id for each in lineage.in_state(CURRENT)} - gone.keys()
    if gone and not in_force:
        return set(lineage.versions)
    texts = {each.body.get("text") for each in gone.values()}
    # Writing a memory anew does not bring back the past that was forgotten with it.
    past = max((each.event["time"] for each in gone.values() if each.forgotten_by), default="")
    return {
        each.id for each in versions if each.event["time"] <= past or each.body.get("text") in texts
    } - in_force


async def answer(service: Service, request: Request[Any]) -> Any:
    """The service's answer, less what is hidden."""
    if isinstance(request, Restore):
        _require_own(request, await target_of(service, request, FORGOTTEN))
    elif isinstance(request, Similar):
        await _require_readable(service, request)
    elif isinstance(request, Observe) and (replaced := request.params.get("replaces")):
        await _require_readable(service, Naming(id=str(replaced)))  # its tags and data carry over
    found = await service.handle(request)
    if isinstance(request, Show):
        await _require_readable(service, Naming(id=found["id"]))
    elif isinstance(request, History):
        return _history(found, await service.indexer.read(partial(_hidden_of, {found["memory"]})))
    elif isinstance(request, Filters) and request.as_of:
        hits: list[Memory] = found["hits"]
        hidden = await service.indexer.read(partial(_hidden_of, {hit["memory"] for hit in hits}))
        found["hits"] = [hit for hit in hits if hit["id"] not in hidden]
        if isinstance(request, Search) and hits and not found["hits"]:
            found |= NOTHING_FOUND
    return found


async def event_lines(service: Service, page: Page) -> Page:
    """Every event keeps its place and its links, so a reader's cursor and fold still work."""
    events: dict[int, Event] = {seq: orjson.loads(line) for seq, line in page}
    memories = {event["body"].get("memory", "") for event in events.values()}
    lineages = await service.log.events_of(await changed_or_expired(service.log, memories))
    hidden = await asyncio.to_thread(
        lambda: {id_ for each in lineages.values() for id_ in hidden_in(fold(each))}
    )

    def shown(event: Event) -> Event:
        body = event["body"]
        about = body["targets"] if "note" in body and "targets" in body else [event["id"]]
        if hidden.isdisjoint(about) and event["type"] != REDACTION_TYPE:  # it can test a guess
            return event
        return event | {"body": blanked(event)["body"] | {"withheld": True}}

    return [(seq, orjson.dumps(shown(event)).decode()) for seq, event in events.items()]


def _hidden_of(memories: set[str], reader: Reader) -> set[str]:
    return {id_ for memory in memories for id_ in hidden_in(lineage_of(reader, memory))}


def _history(found: Past, hidden: set[str]) -> Past:
    versions = [
        Hidden(id=each["id"], state=each["state"], written=each["written"])
        if each["id"] in hidden
        else each
        for each in found["versions"]
    ]
    for change in found["changes"]:
        if not hidden.isdisjoint(change["targets"] or ()):
            change.pop("note", None)
    return found | {"versions": versions}


async def _require_readable(service: Service, naming: Naming) -> None:
    target = await target_of(service, naming)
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
