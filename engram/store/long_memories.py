"""Memories with many versions, cut down to the events that the next version can bear on.

Folding a whole memory at each of its writes would cost the square of their number.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from buffer.records import Event
from engram.store.bodies import ids_in
from engram.store.lineage import (
    CURRENT,
    FORGOTTEN,
    PROPOSED,
    REJECTED,
    VERSION_TYPES,
    Lineage,
    fold,
)

MANY_EVENTS = 12
_MOST_CHARACTERS = 16_000_000
_CHARACTERS_AN_EVENT = 1000  # held beside its text


@dataclass(frozen=True, slots=True)
class Tail:
    """Folding `events` gives the versions in `open` as folding the whole memory does."""

    events: list[Event]
    open: frozenset[str]

    def takes(self, later: Sequence[Event]) -> bool:
        """Whether that still holds, for `later` too, once these new events are added."""
        known = self.open.union(event["id"] for event in later)
        return all(e["type"] in VERSION_TYPES and known.issuperset(_links(e)) for e in later)

    @property
    def size(self) -> int:
        return sum(len(e["body"].get("text", "")) + _CHARACTERS_AN_EVENT for e in self.events)


def tail_of(lineage: Lineage, *, whole: bool) -> Tail | None:
    """None where the past still matters. Unless `whole`, the lineage is itself of a tail."""
    ids = {event["id"] for event in lineage.events}
    if not lineage.in_state(CURRENT):
        return None
    if whole and not all(ids.issuperset(_links(event)) for event in lineage.events):
        return None  # an event that has yet to arrive is spoken of
    open_ = {id_ for each in lineage.in_state(CURRENT, PROPOSED, FORGOTTEN) for id_ in each.ids}
    kept = open_ | {version.id for version in lineage.in_state(REJECTED)}
    for version in lineage.versions.values():
        kept.update(proposal["id"] for proposal in version.erasure_proposals)
        if version.id in open_:
            kept.update(_links(version.event))
        elif not open_.isdisjoint(version.body.get("precedes", ())):
            kept.add(version.id)
    changes = [event for event in lineage.events if event["type"] not in VERSION_TYPES]
    while more := {e["id"] for e in changes if not kept.isdisjoint(_links(e))} - kept:
        kept |= more
    events = [event for event in lineage.events if event["id"] in kept]
    short = fold(events)
    live = {each.id for each in short.in_state(CURRENT, PROPOSED, FORGOTTEN)}
    same = live <= open_ and all(short.versions[id_] == lineage.versions[id_] for id_ in open_)
    return Tail(events, frozenset(open_)) if same else None


class Tails:
    """Of the memories written last. Whoever changes one otherwise must `drop` it."""

    def __init__(self) -> None:
        self._tails: dict[str, Tail] = {}
        self._size = 0

    def get(self, memory: str) -> Tail | None:
        return self._tails.get(memory)

    def keep(self, memory: str, tail: Tail | None) -> None:
        self.drop([memory])
        if tail:
            self._tails[memory] = tail
            self._size += tail.size
        while self._size > _MOST_CHARACTERS:
            self.drop([next(iter(self._tails))])

    def drop(self, memories: Iterable[str]) -> None:
        for memory in memories:
            if tail := self._tails.pop(memory, None):
                self._size -= tail.size


def _links(event: Event) -> list[str]:
    return ids_in(event["body"], ("replaces", "precedes", "targets", "dismisses"))
