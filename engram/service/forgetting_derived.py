"""Hiding what was derived from a forgotten memory, and bringing it back with its source.

Each derived memory gets a `forgotten` event of its own, which `follows` the first and has its
authority. Any home that finds one due makes the very same event.
"""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from typing import TYPE_CHECKING

from buffer.api.erasing import Aftermath
from buffer.caller import CONFIRMED, EVIDENCE, UNKNOWN
from buffer.events import new_event
from buffer.phrases import plural
from buffer.records import Body, Event
from engram.recall.held import derived_from
from engram.recall.reader import Reader
from engram.store import erasures, picking
from engram.store.authority import CLAIMED, PERSON, authority_of
from engram.store.lineage import (
    CURRENT,
    FORGOTTEN,
    REJECTED,
    Lineage,
    Version,
    fold,
    following,
)
from engram.store.redaction import derived_id
from engram.store.writer import Appender

if TYPE_CHECKING:
    from engram.service.core import Service

_MARK = "forgetting_followed_through"
_POSITIONS_A_STEP = 5000


@dataclass
class Followed:
    """The derived memories that went or came back, and those that wait for a person."""

    changed: set[str] = field(default_factory=set)
    proposed: set[str] = field(default_factory=set)

    def aftermath(self, note: str = "") -> Aftermath:
        """For the answer, whose own `note` comes first."""
        told: Aftermath = {"derived": len(self.changed)} if self.changed else {}
        if waiting := len(self.proposed - self.changed):
            left = f"confirmed, and left to a person: {plural(waiting, 'derived memory')}"
            note = f"{note}; {left}" if note else left
        return {**told, "note": note} if note else told


@dataclass(frozen=True)
class Wish:
    """A forget that is in force, and the event that put it there: itself, or its acceptance."""

    event: Event
    cause: Event


def wishes(lineage: Lineage, version: Version) -> Iterator[Wish]:
    """What is promoted, retired or outdated has only given way, and nobody wants its text gone."""
    for event in lineage.events if version.forgotten_by else ():
        if event["id"] in version.forgotten_by and not (
            event["body"].keys() & {"promoted", "retired", "follows", "newer"}
        ):
            accepting = (
                each
                for each in lineage.events
                if each["type"] == "confirmed" and event["id"] in each["body"]["targets"]
            )
            yield Wish(event, max((event, *accepting), key=authority_of))


async def catch_up(service: Service) -> None:
    async with _turn(service):
        await _follow_the_log(service, Followed())


@asynccontextmanager
async def reaching_derived(service: Service) -> AsyncIterator[Followed]:
    """Forget or restore inside this, and it has the outcome afterwards."""
    async with _turn(service):
        await _follow_the_log(service, Followed())
        yield (followed := Followed())
        await _follow_the_log(service, followed)


@cache
def _turn(service: Service) -> asyncio.Lock:
    return asyncio.Lock()


async def _follow_the_log(service: Service, followed: Followed) -> None:
    """Its mark moves last, so what a crash interrupted is finished at the next start."""
    log, through = service.log, service.log.position
    done = await log.mark(_MARK) or 0
    for after in range(done, through, _POSITIONS_A_STEP):
        sources = await erasures.forgotten_sources(log, after, after + _POSITIONS_A_STEP)
        if sources and (derived := await service.read_whole(partial(_derived_from_each, sources))):
            async with service.writer.exclusive() as appender:
                await _follow(service, appender, derived, followed)
    if through > done:
        async with service.writer.exclusive():
            await log.set_mark(_MARK, through)


def _derived_from_each(sources: list[str], reader: Reader) -> dict[str, set[str]]:
    return {source: found for source in sources if (found := derived_from([source], reader))}


async def _follow(
    service: Service, appender: Appender, derived: dict[str, set[str]], followed: Followed
) -> None:
    memories = set(derived).union(*derived.values())
    lineages = {m: fold(events) for m, events in (await service.log.events_of(memories)).items()}
    seqs = await picking.positions(service.log, memories)
    events = []
    for source, its_derived in derived.items():
        if lineages[source].purged:
            continue
        for memory in its_derived:
            before = lineages[memory]
            if due := [*_due(lineages[source], before, seqs)]:
                events += due
                after = lineages[memory] = fold([*before.events, *due])
                heads = after.in_state(CURRENT)
                if len(heads) != len(before.in_state(CURRENT)):
                    followed.changed.add(memory)
                elif any(each in head.forget_proposals for head in heads for each in due):
                    followed.proposed.add(memory)
    await appender.append(events)


def _due(source: Lineage, derived: Lineage, seqs: dict[str, int]) -> Iterator[Event]:
    in_force = {
        wish.event["id"]: wish
        for version in source.versions.values()
        if not _was_a_proposal(source, version)
        for wish in wishes(source, version)
    }
    rejections = {each["id"]: Wish(each, each) for each in _rejections(source, derived)}
    in_force |= rejections
    heads = derived.in_state(CURRENT, FORGOTTEN) or derived.in_state(REJECTED)
    first = derived.events[0]
    for id_, wish in in_force.items():
        cause, authority = wish.cause, authority_of(wish.cause)
        # What was derived in the knowledge of the forget is meant to be seen.
        earlier = first["time"] <= cause["time"] or seqs[first["id"]] < seqs[cause["id"]]
        made = (each for each in derived.events if id_ in each["body"].get("follows", ()))
        if heads and earlier and all(authority_of(each) < authority for each in made):
            targets = [id_ for head in heads for id_ in head.ids]
            event = _on_behalf_of(cause, "forgotten", first, targets, id_)
            yield following(event, heads[-1].event["time"])
    forgetting = {id_ for version in source.versions.values() for id_ in version.forgotten_by}
    undone = {event["id"] for event in source.events} - forgetting - rejections.keys()
    holding = {id_ for version in derived.versions.values() for id_ in version.forgotten_by}
    holding.update(each["id"] for head in heads for each in head.forget_proposals)
    for event in derived.events:
        if event["id"] in holding and not undone.isdisjoint(event["body"].get("follows", ())):
            yield following(_on_behalf_of(event, "restored", first, [event["id"]]), event["time"])


def _rejections(source: Lineage, derived: Lineage) -> list[Event]:
    """Only an exchange's later parts follow one: the reason for it is derived too, and stays."""
    body = derived.events[0]["body"]
    if body.get("kind") != "exchange" or source.in_state(CURRENT):
        return []
    rejected = {version.id for version in source.in_state(REJECTED)}
    return [
        event
        for event in source.events
        if event["type"] == "rejected" and not rejected.isdisjoint(event["body"]["targets"])
    ]


def _was_a_proposal(lineage: Lineage, version: Version) -> bool:
    """Nothing quotes one, unless it was turned down."""
    return version.state != REJECTED and any(
        head.authority > version.authority and head.id in version.body.get("replaces", ())
        for head in lineage.in_state(CURRENT)
    )


def _on_behalf_of(
    cause: Event, event_type: str, of: Event, targets: list[str], *follows: str
) -> Event:
    authority = authority_of(cause)
    body: Body = {"memory": of["body"]["memory"], "targets": targets}
    if follows:
        body["follows"] = list(follows)
    body["agent"] = cause["body"].get("agent", UNKNOWN)
    body["trust"] = CONFIRMED if authority == PERSON else EVIDENCE
    if authority == CLAIMED:
        body["claimed"] = True
    id_ = derived_id(cause["id"], event_type, str(authority), *targets, *follows)
    return new_event(event_type, body) | {"id": id_, "time": cause["time"]}
