"""Writing the tombstones of a purge, for memories and for all that was derived from them."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Collection
from functools import partial
from typing import TYPE_CHECKING

from buffer.api.request import Caller
from buffer.caller import CONFIRMED, EVIDENCE, UNKNOWN
from buffer.errors import Forbidden
from buffer.events import key_id, new_event
from buffer.exchange import first_key
from buffer.home import Home
from buffer.records import Body, Event, Signature
from engram.recall.held import derived_from
from engram.store.admission import purged_key_ids
from engram.store.authority import PERSON, authority_of, confirmed_ids
from engram.store.lineage import ERASED, PURGE, PURGE_PROPOSED, Lineage, fold, joined_to
from engram.store.writer import Appender

if TYPE_CHECKING:
    from engram.service.core import Service

_BEYOND_REACH = (
    "earlier exports and backups, and copies or snapshots of the home",
    "whatever an agent has already recalled into its own transcript",
)
AGENT_MAY_NOT = (
    "an agent cannot purge a confirmed memory, so nothing was erased; "
    "the person can accept that in `engram review`"
)
_MOST_SOURCES = 20
_MOST_HELD_BYTES = 16 * 1024 * 1024
_BYTES_A_VERSION = 1000  # held beside its text
_NAMERS: list[Callable[[Home], list[str]]] = []


def out_of_reach(name: Callable[[Home], list[str]]) -> Callable[[Home], list[str]]:
    """Registers a feature's copies that a purge or a redaction cannot clear."""
    _NAMERS.append(name)
    return name


class Purging:
    """`add` memories, a batch at a time, then `finish`."""

    def __init__(self, service: Service, caller: Caller) -> None:
        self._service = service
        self._caller = caller
        self._sources: set[str] = set()
        self._held = 0
        self.derived = 0

    async def add(self, memories: Collection[str]) -> None:
        service = self._service
        await asyncio.shield(service.indexer.worker.request())
        derived = await going_with(service, memories)
        async with service.writer.exclusive() as appender:
            lineages = await _unpurged(service, {*memories, *derived}, self._caller.person)
            versions = [each for lineage in lineages.values() for each in lineage.versions.values()]
            if self._caller.is_agent and any(map(_holds_confirmed, lineages.values())):
                await self.propose(appender, lineages.keys() & memories)
                raise Forbidden(AGENT_MAY_NOT)
            signature = self._caller.erasers_signature
            stones = [_tombstone(service, each, signature) for each in lineages.values()]
            await appender.append(stones, erasing=[version.id for version in versions])
        self.derived += len(derived)
        self._sources = sources_of([version.body for version in versions], self._sources)
        self._held += sum(len(each.body.get("text", "")) + _BYTES_A_VERSION for each in versions)
        if self._held > _MOST_HELD_BYTES:  # the erasers are given the text, which then goes
            self._held = 0
            await service.eraser.finish()

    async def propose(self, appender: Appender, memories: Collection[str]) -> None:
        """Put the purge before a person, once."""
        proposals = [
            new_event(PURGE_PROPOSED, {"memory": memory, **self._caller.signature})
            for memory, lineage in (await _unpurged(self._service, memories)).items()
            if all(version.review != PURGE for version in lineage.versions.values())
        ]
        await appender.append(proposals)

    async def finish(self) -> list[str]:
        """Clear every file, and name the places that may still hold the text."""
        await self._service.eraser.finish()
        return beyond_reach(self._service.home, self._sources)


async def going_with(service: Service, memories: Collection[str]) -> set[str]:
    """What else a purge of these erases: the rest of their exchanges, and all that was derived."""
    found = fresh = set(memories)
    while fresh:
        events = await service.log.events_of(fresh)
        fresh = {each for its in events.values() for e in its for each in _holders(e)} - found
        found = found | fresh
    return (found | await service.indexer.read(partial(derived_from, found))).difference(memories)


async def purge_derived(service: Service, memories: list[str]) -> None:
    """A tombstone from another home does not know what this one has derived.

    That goes on the same authority, so what is confirmed among it may wait for a person.
    """
    lineages = map(fold, (await service.log.events_of(memories)).values())
    purges = [max(each.tombstones, key=authority_of) for each in lineages if each.purged]
    for trust in (CONFIRMED, EVIDENCE):
        stones = [e["body"] for e in purges if e["body"].get("trust", EVIDENCE) == trust]
        sources = [stone["memory"] for stone in stones]
        if derived := await service.indexer.read(partial(derived_from, sources)):
            signature: Signature = {"agent": stones[0].get("agent", UNKNOWN), "trust": trust}
            async with service.writer.exclusive() as appender:
                due = (await _unpurged(service, derived, trust == CONFIRMED)).values()
                await appender.append([_tombstone(service, e, signature) for e in due])


def sources_of(bodies: list[Body], known: set[str]) -> set[str]:
    """One more than is shown, to tell that there are more."""
    pointers = (body.get("data", {}).get("pointer") for body in bodies)
    return set(sorted(known | {p for p in pointers if isinstance(p, str)})[: _MOST_SOURCES + 1])


def beyond_reach(home: Home, sources: set[str]) -> list[str]:
    named = [f"its source, {source}" for source in sorted(sources)[:_MOST_SOURCES]]
    if len(sources) > _MOST_SOURCES:
        named.append("further sources")
    return [*named, *(place for name in _NAMERS for place in name(home)), *_BEYOND_REACH]


async def _unpurged(
    service: Service, memories: Collection[str], by_person: bool = False
) -> dict[str, Lineage]:
    """A person's purge is due after anyone else's, which other homes may take as a proposal."""
    events = await service.log.events_of(memories)
    return {
        memory: lineage
        for memory, its_events in events.items()
        if not (lineage := fold(its_events)).purged
        or (by_person and PERSON not in map(authority_of, lineage.tombstones))
    }


def _holders(event: Event) -> list[str]:
    """The first part of an exchange has its request, and in its past may have any of the rest."""
    body = event["body"]
    is_scanned = body.get("kind") == "exchange" and body.get("global_key")
    if is_scanned and (first := first_key(body["key"])) != body["key"]:
        return [key_id(None, first)]
    return joined_to(event)


def _holds_confirmed(lineage: Lineage) -> bool:
    confirmed = lineage.versions.keys() & confirmed_ids(lineage.events)
    return any(lineage.versions[id_].state != ERASED for id_ in confirmed)


def _tombstone(service: Service, lineage: Lineage, signature: Signature) -> Event:
    keys = {
        key
        for version in lineage.versions.values()
        if "key" in version.body
        for key in purged_key_ids(service.projects, version.body)
    }
    memory = lineage.events[0]["body"]["memory"]
    body: Body = {"memory": memory, "targets": list(lineage.versions), "whole": True}
    body |= signature
    return new_event("purged", {**body, "keys": sorted(keys)} if keys else body)
