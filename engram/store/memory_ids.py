"""Questions to the log that are answered with the ids of memories."""

from __future__ import annotations

from collections.abc import Collection

from buffer import clock
from buffer.kinds import DELIBERATE_KINDS
from engram.store.lineage import VERSION_TYPES
from engram.store.log import Log, listed
from engram.store.sqlite import IN_LIST


async def of_events(log: Log, ids: Collection[str]) -> list[str]:
    return await _where(log, f"id {IN_LIST}", listed(ids))


async def purged_among(log: Log, memories: Collection[str]) -> list[str]:
    whole = f"memory {IN_LIST} AND +type = 'purged' AND body ->> 'whole'"
    return await _where(log, whole, listed(memories))


async def purged(log: Log) -> list[str]:
    sql = "SELECT memory FROM events WHERE type = 'purged' AND body ->> 'whole'"
    return [memory for (memory,) in await log.rows(sql)]  # DISTINCT would not use their index


async def starting_with(log: Log, prefix: str) -> str | None:
    return next(iter(await _where(log, "memory BETWEEN ?1 AND ?1 || 'g' LIMIT 1", prefix)), None)


async def changed_on_purpose(log: Log, after: int, through: int) -> list[str]:
    """By events other than captures. An event of no memory, such as an alias, gives ""."""
    deliberate = f"type != 'observed' OR body ->> 'kind' IN {DELIBERATE_KINDS}"
    return await _where(log, f"seq > ? AND seq <= ? AND ({deliberate})", after, through)


async def changed_or_expired(log: Log, memories: Collection[str]) -> list[str]:
    """Those that may have a version put away, found without folding each."""
    condition = f"memory {IN_LIST} AND (+type NOT IN {VERSION_TYPES} OR body ->> 'expires' <= ?)"
    return await _where(log, condition, listed(memories), clock.now())


async def _where(log: Log, condition: str, *bindings: object) -> list[str]:
    found = await log.rows(f"SELECT DISTINCT memory FROM events WHERE {condition}", *bindings)
    return [memory or "" for (memory,) in found]
