"""Plain questions about what the index holds, for the service and for changes to memories."""

from __future__ import annotations

import time
from collections.abc import Collection

from buffer.kinds import DELIBERATE_KINDS
from buffer.records import State
from engram.index.memory import data_facet
from engram.index.schema import NEVER
from engram.recall.reader import Reader
from engram.store import sqlite
from engram.store.authority import confirmed_ids
from engram.store.log import listed
from engram.store.rewrites import by_memory, events_of

# Or else the clock has not jumped since the version was written, so its time has really passed.
_EXPIRED = f"""
SELECT document ->> 'memory', id FROM versions JOIN documents USING (seq)
WHERE expires < {NEVER} AND expires <= ?1
AND (expires <= ?2 AND since >= ?3 OR since BETWEEN ?4 AND expires)
LIMIT 2000
"""


def last_deliberate(reader: Reader, state: str) -> str | None:
    """The id of the version in this state that was last touched, of those written on purpose."""
    found: str | None = sqlite.value(
        reader.db,
        "SELECT id FROM versions INDEXED BY versions_touched CROSS JOIN documents USING (seq) "
        f"WHERE state = ? AND kind IN {DELIBERATE_KINDS} AND expires > unixepoch('subsec') "
        "ORDER BY touched DESC, seq DESC LIMIT 1",
        state,
    )
    return found


def excerpts(reader: Reader, ids: Collection[str], length: int) -> dict[str, tuple[State, str]]:
    """The state of each version and the start of its text, unless it is erased or has expired."""
    rows = sqlite.rows(
        reader.db,
        "SELECT id, state, substr(document ->> 'text', 1, ?) "
        f"FROM documents JOIN versions USING (seq) WHERE id {sqlite.IN_LIST} AND expires > ?",
        *(length, listed(ids), time.time()),
    )
    return {id_: (state, text) for id_, state, text in rows}


def expired(
    reader: Reader, *, seen: float, proved: float, holds_from: float, steady_since: float
) -> list[tuple[str, str]]:
    """A batch of memories and their versions. `engram.service.proved_time` explains the times."""
    return sqlite.rows(reader.db, _EXPIRED, seen, proved, holds_from, steady_since)


def project_refs(reader: Reader) -> set[str]:
    return {ref for (ref,) in sqlite.rows(reader.db, "SELECT DISTINCT project FROM versions")}


def has_word(reader: Reader, word: str) -> bool:
    sql = "SELECT 1 FROM words WHERE words MATCH ? LIMIT 1"
    return bool(sqlite.value(reader.db, sql, f'"{word}"'))


def count_unembedded(reader: Reader) -> int:
    return int(sqlite.value(reader.db, "SELECT count(*) FROM unembedded"))


def unembedded_characters(reader: Reader) -> int:
    return int(sqlite.value(reader.db, "SELECT total(length) FROM unembedded"))


def derived_from(memories: Collection[str], reader: Reader) -> set[str]:
    """At any remove. Nobody can tie a confirmed memory to a source by a version of their own."""
    found: set[str] = set()
    sources = given = set(memories)
    while sources:
        sources = sources | _taken_in_by(sources, reader)
        rows = sqlite.rows(
            reader.db,
            "SELECT document ->> 'memory', id FROM facets CROSS JOIN documents USING (seq) "
            f"WHERE facet {sqlite.IN_LIST}",
            listed([data_facet("derived_from", memory) for memory in sources]),
        )
        sources, linked = {memory for memory, _ in rows} - found - given, {id_ for _, id_ in rows}
        for memory, events in by_memory(events_of(reader.log, [*sources])).items():
            written = {event["id"] for event in events if "text" in event["body"]}
            if (confirmed := confirmed_ids(events) & written) and confirmed.isdisjoint(linked):
                sources.remove(memory)
        found |= sources
    return found


def _taken_in_by(exchanges: Collection[str], reader: Reader) -> set[str]:
    sql = (
        "WITH RECURSIVE taken(id) AS (SELECT value FROM json_each(?) "
        "UNION SELECT memory FROM taken CROSS JOIN joined ON whole = id) SELECT id FROM taken"
    )
    return {memory for (memory,) in sqlite.rows(reader.db, sql, listed(exchanges))}
