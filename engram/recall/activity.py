"""Who wrote how much, and when."""

from __future__ import annotations

import time
from itertools import pairwise
from typing import NamedTuple

from buffer.dates.schedule import DONE, REOPEN
from engram.index.schema import ACTIVITY_KEY, NEVER, QUARTER
from engram.recall.reader import Reader
from engram.recall.selection import Selection
from engram.store import sqlite

_AUTHORS = """
WITH RECURSIVE authors (agent) AS (
    SELECT min(agent) FROM activity
    UNION ALL
    SELECT (SELECT min(agent) FROM activity WHERE agent > authors.agent)
    FROM authors WHERE agent IS NOT NULL
) SELECT agent FROM authors WHERE agent IS NOT NULL
"""
# What has expired is hidden at once, but stays in the counts until it is erased.
_COUNTS = f"""
WITH periods (number, first, next) AS MATERIALIZED (
    SELECT key, value ->> 0, value ->> 1 FROM json_each(?1)
), expired (agent, quarter, deliberate) AS (
    SELECT {ACTIVITY_KEY} FROM versions INDEXED BY versions_expiring
    WHERE expires < {NEVER} AND expires <= ?2 AND state = 'current'
)
SELECT agent, number, (
    SELECT sum(count) FROM activity
    WHERE agent = every.agent AND quarter >= first AND quarter < next AND deliberate >= ?3
) FROM ({_AUTHORS}) AS every, periods
UNION ALL
SELECT agent, number, -count(*) FROM expired CROSS JOIN periods
WHERE quarter >= first AND quarter < next AND deliberate >= ?3 GROUP BY agent, number
"""


class Tally(NamedTuple):
    """What one agent wrote of one kind in one project. `at` and `seq` are of the latest."""

    agent: str
    ref: str
    kind: str
    memories: int
    at: float
    seq: int


def authors(reader: Reader) -> list[str]:
    return [agent for (agent,) in sqlite.rows(reader.db, _AUTHORS)]


def counts_between(reader: Reader, edges: list[float], *, deliberate: bool) -> dict[str, list[int]]:
    """For each author, the memories between each of the moments in `edges` and the next."""
    quarters = str([[int(edge // QUARTER) for edge in pair] for pair in pairwise(edges)])
    counts: dict[str, list[int]] = {}
    for agent, number, count in sqlite.rows(reader.db, _COUNTS, quarters, time.time(), deliberate):
        counts.setdefault(agent, [0] * (len(edges) - 1))[number] += count or 0
    return counts


def lately(
    reader: Reader, filters: Selection, since: float
) -> tuple[list[int], list[int], list[Tally]]:
    """The decisions and the ticks since then, newest first, and tallies of all but the ticks."""
    where, bindings = filters.where()
    window = f"FROM versions INDEXED BY versions_at WHERE at >= ? AND {where}"

    def newest(condition: str) -> list[int]:
        query = f"SELECT seq {window} AND {condition} ORDER BY at DESC, seq DESC"
        return [seq for (seq,) in sqlite.rows(reader.db, query, since, *bindings)]

    tallies = sqlite.rows(
        reader.db,
        f"SELECT agent, project, kind, count(*), max(at), seq {window} "
        f"AND source NOT IN {DONE, REOPEN} GROUP BY agent, project, kind",
        *(since, *bindings),
    )
    return newest("kind = 'decision'"), newest(f"source = '{DONE}'"), [*map(Tally._make, tallies)]
