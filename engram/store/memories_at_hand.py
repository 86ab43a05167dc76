"""The memories that one commit decides about: what the log holds, and what the commit has added."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from buffer.records import Event
from engram.store.lineage import Lineage, Version, fold
from engram.store.log import Log, listed
from engram.store.long_memories import MANY_EVENTS, Tail, Tails, tail_of
from engram.store.sqlite import IN_LIST


class MemoriesAtHand:
    """A memory with many versions is held as its tail, until something asks about its past."""

    def __init__(self, log: Log, tails: Tails, added: list[Event]) -> None:
        self._log = log
        self._known_tails = tails
        self._added = added
        self._states: dict[str, Lineage] = {}
        self._tails: dict[str, Tail] = {}
        self._written: set[str] = set()  # ids of drafts that are events already
        self._unchecked: list[str] = []  # and of those that the log was not asked about

    async def load(self, memories: Collection[str], draft_ids: list[str]) -> None:
        wanted = set(memories) - self._states.keys() - {e["body"]["memory"] for e in self._added}
        short = [memory for memory in wanted if not self._known_tails.get(memory)]
        found = await self._log.events_of(short)
        for memory in short:
            self._hold(memory, fold(found.get(memory, ())))
        self._unchecked = draft_ids

    async def state(self, memory: str, draft_id: str, *named: str) -> Lineage:
        """It has the `named` versions, and the draft's own if this is a retry."""
        if memory not in self._states:
            tail = self._known_tails.get(memory)
            if not tail or any(event["body"]["memory"] == memory for event in self._added):
                return await self.whole(memory)
            self._states[memory], self._tails[memory] = fold(tail.events), tail
        tail = self._tails.get(memory)
        if tail and (not tail.open.issuperset(named) or await self._is_retry(draft_id)):
            return await self.whole(memory)
        return self._states[memory]

    async def whole(self, memory: str) -> Lineage:
        added = [event for event in self._added if event["body"]["memory"] == memory]
        events = {e["id"]: e for e in (*added, *await self._log.events("memory = ?", memory))}
        self._tails.pop(memory, None)
        self._states[memory] = fold(events.values())
        return self._states[memory]

    def loaded(self, memory: str) -> Lineage | None:
        return self._states.get(memory)

    def add(self, event: Event) -> Version:
        memory, state = event["body"]["memory"], self.loaded(event["body"]["memory"])
        earlier = [each for each in state.events if each["id"] != event["id"]] if state else []
        state = fold([*earlier, event])
        self._written.add(event["id"])
        if tail := self._tails.get(memory):
            self._tails[memory] = Tail(state.events, tail.open | {event["id"]})
        self._hold(memory, state)
        return state.versions[event["id"]]

    def unload(self, memories: Iterable[str]) -> None:
        """What was added to these is being taken back."""
        for memory in memories:
            self._states.pop(memory, None)
            self._tails.pop(memory, None)

    def keep_tails(self) -> None:
        for memory, tail in self._tails.items():
            self._known_tails.keep(memory, tail)

    def _hold(self, memory: str, state: Lineage) -> None:
        is_long = len(state.events) > MANY_EVENTS
        if is_long and (tail := tail_of(state, whole=memory not in self._tails)):
            state, self._tails[memory] = fold(tail.events), tail
        self._states[memory] = state

    async def _is_retry(self, draft_id: str) -> bool:
        if self._unchecked:
            sql = f"SELECT id FROM events WHERE id {IN_LIST}"
            rows = await self._log.rows(sql, listed(self._unchecked))
            self._written.update(id_ for (id_,) in rows)
            self._unchecked = []
        return draft_id in self._written
