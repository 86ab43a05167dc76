"""The timeline, a half-typed word, the filters' choices and the chart of activity."""

from __future__ import annotations

import re
import time
from collections import Counter
from datetime import date, datetime, timedelta
from itertools import pairwise

import apsw

from buffer import clock
from buffer.api.browsing import Activity, Complete, Outline, Timeline
from buffer.errors import NotFound
from buffer.wire import Json
from engram.index.schema import ACTIVITY_KEY, NEVER
from engram.recall import listing
from engram.recall import params as read
from engram.recall.reader import Reader
from engram.recall.selection import Selection
from engram.recall.waiting import count_waiting
from engram.service.registry import query
from engram.store import sqlite


@query(Timeline)
def timeline(reader: Reader, request: Timeline) -> Json:
    """`older` in the answer is what to give as `before` for the next page, if there is one."""
    filters, limit = Selection(request, reader.projects), read.limit(request.params)
    start = listing.END
    if before := read.text(request.params, "before"):
        place = "SELECT at, seq FROM documents JOIN versions USING (seq) WHERE id = ?"
        if not (found := sqlite.rows(reader.db, place, before)):
            raise NotFound("the memory that this page starts from is gone")
        start = found[0]
    hits = reader.newest(filters, limit + 1, start)
    return {
        "hits": hits[:limit],
        "older": hits[limit - 1]["id"] if len(hits) > limit else None,
        "notices": [filters.notice] if filters.notice else [],
    }


# Letters only: finishing a number or an identifier would answer another question.
_LAST_WORD = re.compile(r"(?<!\S)[^\W\d_]{3,40}\Z")
_HOLDING = """
SELECT substr(document ->> 'text', 1, 10000)
FROM words CROSS JOIN versions ON versions.seq = words.rowid CROSS JOIN documents USING (seq)
WHERE words MATCH ? AND state = 'current' AND expires > ? ORDER BY words.rowid DESC LIMIT ?
"""
_SAMPLE = 20


@query(Complete)
def complete(reader: Reader, request: Complete) -> Json:
    """`text`, with its last word finished if no memory has that word and some have a longer one."""
    text = read.text(request.params, "text") or ""

    def holding(match: str, limit: int) -> list[str]:
        return [found for (found,) in sqlite.rows(reader.db, _HOLDING, match, time.time(), limit)]

    last = _LAST_WORD.search(text)
    if not last or holding(f'"{last[0]}"', 1):
        return {"text": text}
    longer = re.compile(rf"\b{last[0]}([^\W\d_]+)", re.IGNORECASE)
    endings = Counter(longer.findall(" ".join(holding(f'"{last[0]}"*', _SAMPLE))))
    return {"text": text + max(endings, key=endings.__getitem__, default="")}


@query(Outline)
def outline(reader: Reader, request: Outline) -> Json:
    projects = reader.projects.all()
    names = [project.name.casefold() for project in projects]
    return {
        # A name that two projects share would be refused as a filter, so those go by their refs.
        "projects": [
            project.name if names.count(project.name.casefold()) == 1 else project.ref
            for project in projects
        ],
        "authors": authors(reader.db),
        "waiting": count_waiting(reader),
    }


_MOST_PERIODS = 100
_LONGEST_PERIOD_DAYS = 366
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
), expired (agent, hour, deliberate) AS (
    SELECT {ACTIVITY_KEY} FROM versions INDEXED BY versions_expiring
    WHERE expires < {NEVER} AND expires <= ?2 AND state = 'current'
)
SELECT agent, number, (
    SELECT sum(count) FROM activity
    WHERE agent = every.agent AND hour >= first AND hour < next AND deliberate >= ?3
) FROM ({_AUTHORS}) AS every, periods
UNION ALL
SELECT agent, number, -count(*) FROM expired CROSS JOIN periods
WHERE hour >= first AND hour < next AND deliberate >= ?3 GROUP BY agent, number
"""


@query(Activity)
def activity(reader: Reader, request: Activity) -> Json:
    """`periods` of `days` each, ending today or on `until`. `deliberate` leaves out captures."""
    params = request.params
    periods = read.whole_number(params, "periods", 30, 1, _MOST_PERIODS)
    days = read.whole_number(params, "days", 1, 1, _LONGEST_PERIOD_DAYS)
    last = date.fromtimestamp(clock.seconds(clock.parse_time(params.get("until") or clock.now())))
    starts = [last + timedelta(1 - days * back) for back in range(periods, -1, -1)]
    hours = str([list(pair) for pair in pairwise(map(_first_hour, starts))])
    counts: dict[str, list[int]] = {}
    for agent, number, count in sqlite.rows(
        reader.db, _COUNTS, hours, time.time(), read.flag(params, "deliberate")
    ):
        counts.setdefault(agent, [0] * periods)[number] += count or 0
    busiest = sorted(counts.items(), key=lambda pair: -sum(pair[1]))
    return {
        "periods": [
            {"since": str(start), "until": str(following - timedelta(1))}
            for start, following in pairwise(starts)
        ],
        "authors": [{"agent": agent, "counts": each} for agent, each in busiest if any(each)],
    }


def authors(db: apsw.Connection) -> list[str]:
    return [agent for (agent,) in sqlite.rows(db, _AUTHORS)]


def _first_hour(day: date) -> int:
    return int(datetime(day.year, day.month, day.day).timestamp() // 3600)
