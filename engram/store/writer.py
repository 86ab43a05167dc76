"""The only way into the log. Writes that wait together share one fsync."""

from __future__ import annotations

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Collection, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

from buffer import latest_time
from buffer.errors import Refused
from buffer.records import Draft, Event, Saved
from engram.store import promotions, purged_keys
from engram.store.admission import Admission
from engram.store.lineage import VERSION_TYPES, blanked
from engram.store.log import Log, listed
from engram.store.long_memories import Tails
from engram.store.projects import ALIAS_TYPE, Projects
from engram.store.rewrites import memories_of, to_blank
from engram.store.sqlite import IN_LIST


@dataclass(slots=True)
class _Submission:
    drafts: Sequence[Draft]
    late: bool
    outcome: list[Saved] | Exception | None = None


class Appender:
    """What the holder of the writer's lock may do."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer

    async def append(self, events: Sequence[Event], *, erasing: Collection[str] = ()) -> int:
        """Commit finished events. Returns how many were new.

        The versions in `erasing` are blanked even if they are confirmed and no person said so.
        """
        return await self._writer._append(events, erasing)

    async def rewrite(self, events: Sequence[Event], notices: Sequence[Event]) -> None:
        """Give stored events new bodies, in one commit with the events that say so."""
        await self._writer._rewrite(events, notices)


class Writer:
    def __init__(self, log: Log, projects: Projects, on_commit: Callable[[], None]) -> None:
        self._log = log
        self._projects = projects
        self._on_commit = on_commit
        self._lock = asyncio.Lock()
        self._waiting: list[_Submission] = []
        self._unsaved_aliases: list[Event] = []
        self._tails = Tails()
        self._folder = os.path.dirname(log.path)

    async def submit(self, drafts: Sequence[Draft], *, late: bool = False) -> list[Saved]:
        """Admit and commit drafts that have passed the policy."""
        submission = _Submission(drafts, late)
        self._waiting.append(submission)
        async with self._lock:
            if submission.outcome is None:  # else whoever held the lock took it along
                group, self._waiting = self._waiting, []
                await self._commit(group)
        if not isinstance(submission.outcome, list):
            raise submission.outcome or asyncio.CancelledError()
        return submission.outcome

    @asynccontextmanager
    async def exclusive(self) -> AsyncIterator[Appender]:
        """Hold this to read the log, decide, and append, with no write in between."""
        async with self._lock:
            appender = Appender(self)
            try:
                yield appender
            finally:
                del appender._writer  # so that one which is kept is of no use

    async def _append(self, events: Sequence[Event], erasing: Collection[str]) -> int:
        restored = await promotions.undone_by(events, self._log, set(erasing))
        events = [*restored, *events]
        self._tails.drop(memories_of(events))
        events, blanking = await self._with_purges(events, set(erasing))
        added = await self._log.append(events, blanking=blanking)
        if aliases := [event["id"] for event in events if event["type"] == ALIAS_TYPE]:
            for alias in await self._log.events(f"id {IN_LIST} ORDER BY seq", listed(aliases)):
                self._projects.apply(alias)  # as stored, which may be masked or blank
        await self._committed(events)
        return added - len(restored)

    async def _rewrite(self, events: Sequence[Event], notices: Sequence[Event]) -> None:
        self._tails.drop(memories_of([*events, *notices]))
        await self._log.rewrite(events, notices)
        if any(event["type"] == ALIAS_TYPE for event in events):
            await self._load_projects()
        self._on_commit()

    async def _load_projects(self) -> None:
        stored = await self._log.events(f"type = '{ALIAS_TYPE}'")
        self._projects.start_over([*stored, *self._unsaved_aliases])

    async def _drop_unused_aliases(self, events: Sequence[Event]) -> None:
        """A write that is turned away as purged must not bring back its project's name."""
        refs = {event["body"]["project"] for event in events if "project" in event["body"]}
        used = {each for ref in refs for each in self._projects.of(ref).refs}
        aliases = self._unsaved_aliases
        aliases[:] = [alias for alias in aliases if alias["body"]["refs"][0] in used]
        await self._load_projects()

    async def _with_purges(
        self, events: Sequence[Event], erasing: set[str], among: list[str] | None = None
    ) -> tuple[list[Event], list[Event]]:
        """The events, blank where a tombstone got here first, and the stored ones to blank now."""
        asked = listed(memories_of(events) if among is None else among)
        sql = f"SELECT DISTINCT memory FROM events WHERE memory {IN_LIST} AND +type = 'purged'"
        touched = {memory for (memory,) in await self._log.rows(sql, asked)}
        touched.update(memories_of(e for e in events if e["type"] == "purged"))
        stored = await self._log.events(f"memory {IN_LIST}", listed(touched)) if touched else []
        arriving = [event for event in events if event["body"].get("memory") in touched]
        going = to_blank(arriving + stored, stored, erasing)
        return (
            [blanked(event) if event["id"] in going else event for event in events],
            [event for event in stored if event["id"] in going and event != blanked(event)],
        )

    async def _committed(self, events: Sequence[Event]) -> None:
        if events:
            latest_time.note(self._folder, max(event["time"] for event in events))
        # A person may have taken a purged key back.
        if any(event["type"] in VERSION_TYPES and "dismisses" in event["body"] for event in events):
            await purged_keys.publish(self._log)
        self._on_commit()

    async def _commit(self, group: list[_Submission]) -> None:
        admission = Admission(self._log, self._projects, self._tails)
        # Projects already knows these, so they stay queued until a commit succeeds.
        admission.aliases = self._unsaved_aliases
        outcomes: list[list[Saved] | Exception] = []
        try:
            for submission in group:
                try:
                    outcomes.append(await admission.admit(submission.drafts, late=submission.late))
                except Refused as refusal:
                    outcomes.append(refusal)
            events = admission.events
            if any(submission.late for submission in group):
                # Admission has seen the tombstones of every memory but the new ones.
                new = [e["id"] for e in events if e["id"] == e["body"]["memory"]]
                events, _ = await self._with_purges(events, set(), new)
            if admission.met_purged and admission.aliases:
                await self._drop_unused_aliases(events)
            events = [*admission.aliases, *await promotions.undone_by(events, self._log), *events]
            added = await self._log.append(events, admission.repeats)
        except Exception as failure:
            outcomes = [failure] * len(group)
        else:
            self._unsaved_aliases = []
            self._tails.drop(memories_of(events))
            if added == len(events):  # else a retry was admitted in another way the first time
                admission.memories.keep_tails()
            await self._committed(events)
        for submission, outcome in zip(group, outcomes, strict=True):
            submission.outcome = outcome
