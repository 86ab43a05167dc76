"""Sets of the log's marks that share the start of their names. Their values are JSON."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from engram.store.log import Log, listed
from engram.store.sqlite import IN_LIST


async def starting_with(log: Log, prefix: str) -> dict[str, str]:
    sql = "SELECT name, value FROM marks WHERE name BETWEEN ?1 AND ?1 || 'z'"
    return dict(await log.rows(sql, prefix))


async def put(log: Log, values: Mapping[str, object]) -> None:
    sql = "INSERT OR REPLACE INTO marks SELECT value ->> 0, value -> 1 FROM json_each(?)"
    await log.rows(sql, listed(values.items()))


async def remove(log: Log, names: Collection[str]) -> None:
    await log.rows(f"DELETE FROM marks WHERE name {IN_LIST}", listed(names))
