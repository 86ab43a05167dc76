"""What the log says about forgetting, purges and redactions. `after` is a position in it."""

from __future__ import annotations

from collections.abc import AsyncIterator, Collection

import orjson

from buffer.caller import CONFIRMED
from buffer.records import Event
from engram.store import rewrites
from engram.store.lineage import PURGE_PROPOSED, REDACTION_PROPOSED
from engram.store.log import Log, listed
from engram.store.log_format import SELECT_EVENTS
from engram.store.projects import ALIAS_TYPE, PROJECT_PURGED
from engram.store.redaction import REDACTION_TYPE, REDACTIONS
from engram.store.sqlite import IN_LIST

_PROPOSING = ("forgotten", "purged", PURGE_PROPOSED, REDACTION_PROPOSED)
_EVENTS_A_PAGE = 250
_ERASED_VERSIONS = """
SELECT value FROM events AS stone, json_each(stone.body, '$.targets')
WHERE stone.type = 'purged' AND stone.seq > ?
AND NOT EXISTS (SELECT 1 FROM events WHERE events.id = value AND body ->> 'text' IS NOT NULL)
"""
_FORGOTTEN_SOURCES = """
SELECT DISTINCT memory FROM events WHERE +type IN ('forgotten', 'rejected') AND memory IN (
    SELECT memory FROM events WHERE seq > ?1 AND seq <= ?2
    AND +type IN ('forgotten', 'restored', 'confirmed', 'rejected')
    UNION SELECT source.value FROM events, json_each(body, '$.data.derived_from') AS source
    WHERE seq > ?1 AND seq <= ?2
)
"""


async def has_redaction(log: Log, after: int) -> bool:
    return bool(await log.value(f"SELECT 1 FROM events WHERE {REDACTIONS} AND seq > ?", after))


async def has_tombstone(log: Log, after: int) -> bool:
    return bool(await log.value("SELECT 1 FROM events WHERE type = 'purged' AND seq > ?", after))


async def purged_whole(log: Log, after: int, through: int) -> list[str]:
    sql = "SELECT memory FROM events WHERE type = 'purged' AND seq > ? AND seq <= ?"
    return await _column(log, f"{sql} AND body ->> 'whole'", after, through)


async def erased_versions(log: Log, after: int) -> set[str]:
    return set(await _column(log, _ERASED_VERSIONS, after))


async def forgotten_sources(log: Log, after: int, through: int) -> list[str]:
    """Memories once forgotten or rejected, that changed or had something derived from them."""
    return await _column(log, _FORGOTTEN_SOURCES, after, through)


async def project_tombstones(log: Log, after: int = 0) -> list[Event]:
    return await log.events(f"memory IS NULL AND +type = '{PROJECT_PURGED}' AND seq > ?", after)


async def unerased_aliases(log: Log) -> list[Event]:
    return await log.events(f"type = '{ALIAS_TYPE}' AND body ->> 'refs' IS NOT NULL ORDER BY seq")


async def origins(log: Log) -> list[tuple[str]]:
    """The projects that erased memories were of."""
    return await log.rows(rewrites.SELECT_ORIGINS)


async def rename_origin(log: Log, *names: str) -> None:
    await log.rows(rewrites.RENAME_ORIGIN, *names)


async def proposals_named(log: Log, prefix: str) -> list[Event]:
    """Two at most, which is enough to tell that a shortened id names several."""
    return await log.events(f"id BETWEEN ?1 AND ?1 || 'g' AND type IN {_PROPOSING} LIMIT 2", prefix)


async def proposals_of(log: Log, redactions: Collection[str], after: int = 0) -> list[Event]:
    where = f"type = ? AND seq > ? AND body ->> 'redaction' {IN_LIST}"
    return await log.events(where, REDACTION_PROPOSED, after, listed(redactions))


async def unconfirmed(log: Log, after: int) -> list[Event]:
    """The purges and redactions that no person made."""
    where = f"seq > ? AND +type IN {'purged', REDACTION_TYPE} AND body ->> 'trust' IS NOT ?"
    return await log.events(where, after, CONFIRMED)


async def holding(log: Log, secret: str) -> AsyncIterator[Event]:
    """The events whose body has this text anywhere, memory by memory."""
    after, spelt = ("", 0), orjson.dumps(secret).decode()[1:-1]
    while rows := await log.rows(
        f"{SELECT_EVENTS} INDEXED BY events_of_memory "
        "WHERE (memory, seq) > (?, ?) AND instr(body, ?) ORDER BY memory, seq LIMIT ?",
        *(*after, spelt, _EVENTS_A_PAGE),
    ):
        for seq, line in rows:
            event: Event = orjson.loads(line)
            after = event["body"]["memory"], seq
            yield event


async def _column(log: Log, sql: str, *bindings: object) -> list[str]:
    return [value for (value,) in await log.rows(sql, *bindings)]
