"""The daemon's connection to the log. Every write is one fsynced transaction."""

from __future__ import annotations

import asyncio
import os
import sqlite3
from collections import defaultdict
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager
from typing import Any, cast

import aiosqlite
import apsw
import orjson

from buffer.errors import Unavailable
from buffer.records import Event
from engram.store import checksums, free_space, log_format, lookup, sqlite
from engram.store.lineage import Lineage, blanked, fold
from engram.store.log_format import SELECT_EVENTS
from engram.store.purged_bodies import PurgedBodies
from engram.store.redaction import OWN_MARK, REDACTIONS, Redactions, unsigned
from engram.store.sqlite import IN_LIST


def listed(values: Collection[Any]) -> str:
    return orjson.dumps(list(values)).decode()


def read_events(db: apsw.Connection, where: str, *bindings: object) -> list[Event]:
    """As `Log.events`, on a connection of the caller's own."""
    found = sqlite.rows(db, f"{SELECT_EVENTS} WHERE {where}", *bindings)
    return [orjson.loads(line) for _, line in found]


class Log:
    def __init__(self, path: str) -> None:
        self.path = path
        self.position = 0
        self.damage: str | None = None
        self.redactions = Redactions()
        self.purged_bodies = PurgedBodies(os.path.join(os.path.dirname(path), "purging"))
        self._db = aiosqlite.Connection(
            lambda: cast(sqlite3.Connection, log_format.open_for_writing(path)), 64
        )
        self._identity: tuple[int, ...] = ()

    async def open(self) -> None:
        try:
            await self._db
        except sqlite.DAMAGE as error:
            raise Unavailable(checksums.damaged(self.path, error)) from error
        self.position = await self.value("SELECT coalesce(max(seq), 0) FROM events")
        self._identity = sqlite.identity(self.path)
        await self._load_redactions()
        tombstones = await self.events(f"id {IN_LIST}", listed(self.purged_bodies.names()))
        self.purged_bodies.load([stone["id"] for stone in tombstones])

    async def close(self) -> None:
        await self._db.close()

    @property
    def displaced(self) -> bool:
        """Whether the file was deleted or replaced, so that nobody else would see our writes."""
        return sqlite.identity(self.path) != self._identity

    async def rows(self, sql: str, *bindings: Any) -> list[Any]:
        try:
            return list(await self._db.execute_fetchall(sql, bindings))
        except sqlite.DAMAGE as error:
            self.damage = checksums.damaged(self.path, error)
            raise Unavailable(self.damage) from error
        except apsw.Error as error:
            raise Unavailable(f"{self.path}: {error}") from error

    async def value(self, sql: str, *bindings: Any) -> Any:
        found = await self.rows(sql, *bindings)
        return found[0][0] if found else None

    async def events(self, where: str, *bindings: Any) -> list[Event]:
        found = await self.rows(f"{SELECT_EVENTS} WHERE {where}", *bindings)
        return [orjson.loads(line) for _, line in found]

    async def events_of(self, memories: Collection[str]) -> dict[str, list[Event]]:
        grouped: dict[str, list[Event]] = defaultdict(list)
        for event in await self.events(f"memory {IN_LIST}", listed(memories)) if memories else ():
            grouped[event["body"]["memory"]].append(event)
        return grouped

    async def lineage(self, memory: str) -> Lineage:
        return fold(await self.events("memory = ?", memory))

    async def find(self, prefix: str) -> tuple[str, str]:
        """The version and memory that a whole or shortened id names."""
        return lookup.only_match(prefix, await self.rows(lookup.FIND, prefix))

    async def append(
        self,
        events: Sequence[Event],
        repeats: Sequence[tuple[str, str]] = (),
        blanking: Sequence[Event] = (),
    ) -> int:
        """Add the events that are new, and count them. No secret that was redacted gets in.

        The stored events in `blanking` are blanked in the same commit.
        """
        if self.damage:
            raise Unavailable(self.damage)
        events, proposals = await self.without_redacted_secrets(events), []
        if self.redactions:
            proposals = await asyncio.to_thread(self.redactions.proposals, events)
        if repeats or blanking or proposals:
            async with self._transaction():
                added = await self._insert(events)
                proposed = await self._insert(proposals)
                await self._blank(blanking, events)
                await self.rows(
                    "INSERT OR IGNORE INTO repeats "
                    "SELECT value ->> 0, value ->> 1 FROM json_each(?)",
                    listed(repeats),
                )
        else:
            added, proposed = await self._insert(events), []
        if self.displaced:
            raise Unavailable(f"{self.path} was replaced while the daemon had it open")
        self.position = max(added + proposed, default=self.position)
        self.redactions.learn(events)
        return len(added)

    async def claim_redactions(self, ids: Collection[str]) -> None:
        """Note that scripts made these here. It is no event, because it must not travel."""
        await self.set_mark(OWN_MARK, listed(self.redactions.own.union(ids)))
        self.redactions.own.update(ids)

    async def rewrite(self, events: Sequence[Event], notices: Sequence[Event]) -> None:
        """Give stored events new bodies, in one commit with the events that say so."""
        async with self._transaction():
            await self.rows(checksums.SET_BODIES, checksums.rows(events))
            added = await self._insert(notices)
        self.position = max(added, default=self.position)

    async def without_redacted_secrets(self, events: Sequence[Event]) -> Sequence[Event]:
        if not (events and self.redactions):
            return events
        return await asyncio.to_thread(self.redactions.events, events)

    async def mark(self, name: str) -> Any:
        """A value of this home's own, such as a cursor. Marks are not events and do not travel."""
        return await self.value(sqlite.SELECT_MARK, name)

    async def set_mark(self, name: str, value: str | int | float) -> None:
        await self.rows(sqlite.SET_MARK, name, value)

    async def wipe_free_space(self) -> None:
        if await self.value(free_space.WORTH_COMPACTING):
            await self.rows("VACUUM")
        sqlite.check_checkpoint(self.path, await self.rows(free_space.EMPTY_WAL))

    async def _insert(self, events: Sequence[Event]) -> list[int]:
        added = await self.rows(checksums.INSERT, checksums.rows(events)) if events else []
        return [seq for (seq,) in added]

    async def _load_redactions(self) -> None:
        events = await self.events(REDACTIONS)
        self.redactions.learn(events)
        if own := await self.mark(OWN_MARK):
            self.redactions.own = set(orjson.loads(own))
        else:
            await self.claim_redactions(unsigned(events))

    async def _blank(self, stored: Sequence[Event], arriving: Sequence[Event]) -> None:
        stones = (e for e in arriving if e["type"] == "purged" and e["body"].get("whole"))
        purges = {stone["body"]["memory"]: stone["id"] for stone in stones}
        if bodies := [event["body"] for event in stored if event["body"]["memory"] in purges]:
            try:
                self.purged_bodies.hold(purges[bodies[0]["memory"]], bodies)
            except OSError as error:
                raise Unavailable(f"nothing was purged: {error}") from error
        await self.rows(checksums.SET_BODIES, checksums.rows(map(blanked, stored)))

    @asynccontextmanager
    async def _transaction(self) -> AsyncIterator[None]:
        await self.rows("BEGIN IMMEDIATE")
        try:
            yield
            await self.rows("COMMIT")
        finally:
            if self._db.in_transaction:
                await self.rows("ROLLBACK")
