"""Events picked out of the log by id or position."""

from __future__ import annotations

from collections.abc import Collection

import apsw

from buffer.records import Event
from engram.store import lookup, sqlite
from engram.store.log import Log, listed, read_events
from engram.store.regaining import DOUBTFUL
from engram.store.sqlite import IN_LIST

_UNVOUCHED = """NOT EXISTS (
    SELECT 1 FROM events AS later
    WHERE later.memory = events.memory AND later.body ->> 'vouches' = events.id
)"""


async def by_id(log: Log, ids: Collection[str]) -> list[Event]:
    return await log.events(f"id {IN_LIST}", listed(ids))


async def between(log: Log, after: int, through: int) -> list[Event]:
    return await log.events("seq > ? AND seq <= ?", after, through)


async def doubtful(log: Log, ids: Collection[str]) -> list[Event]:
    """Those that another home may hold in a fuller form."""
    return await log.events(f"id {IN_LIST} AND {DOUBTFUL}", listed(ids))


async def claims(log: Log, ids: Collection[str]) -> list[Event]:
    """Those that came in calling themselves confirmed, and that no person has vouched for."""
    return await log.events(f"id {IN_LIST} AND body ->> 'claimed' AND {_UNVOUCHED}", listed(ids))


async def positions(log: Log, memories: Collection[str]) -> dict[str, int]:
    """Of each event of these memories, by its id."""
    sql = f"SELECT id, seq FROM events WHERE memory {IN_LIST}"
    return dict(await log.rows(sql, listed(memories)))


async def first_time(log: Log) -> str | None:
    first = await log.events("1 ORDER BY seq LIMIT 1")
    return first[0]["time"] if first else None


def find(log: apsw.Connection, prefix: str) -> tuple[str, str]:
    """The version and memory that a whole or shortened id names."""
    return lookup.only_match(prefix, sqlite.rows(log, lookup.FIND, prefix))


def read_by_id(log: apsw.Connection, id_: str) -> list[Event]:
    return read_events(log, "id = ?", id_)


def count_about_memories(log: apsw.Connection) -> int:
    return int(sqlite.value(log, "SELECT count(memory) FROM events"))
