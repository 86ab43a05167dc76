"""Small reads of the index: where a version lies, what lies beside it, and what holds a word."""

from __future__ import annotations

import time

from buffer.kinds import CAPTURED_KINDS, KINDS
from engram.store import sqlite

TYPE_CHECKING = False
if TYPE_CHECKING:
    from buffer.records import Memory
    from engram.recall.reader import Reader

_AROUND = 3
# The versions that a search shows as one hit with the capture whose id is bound.
REPEATS = (
    "digest = (SELECT digest FROM documents JOIN versions USING (seq) "
    f"WHERE id = ? AND kind IN {CAPTURED_KINDS})"
)
_HOLDING = """
SELECT substr(document ->> 'text', 1, 10000)
FROM words CROSS JOIN versions ON versions.seq = words.rowid CROSS JOIN documents USING (seq)
WHERE words MATCH ? AND state = 'current' AND expires > ? ORDER BY words.rowid DESC LIMIT ?
"""


class Position:
    def __init__(self, at: float, seq: int, project: str, thread: str) -> None:
        self.at, self.seq, self.project, self.thread = at, seq, project, thread


def position_of(reader: Reader, version: str) -> Position | None:
    query = "SELECT at, seq, project, thread FROM documents JOIN versions USING (seq) WHERE id = ?"
    found = sqlite.rows(reader.db, query, version)
    return Position(*found[0]) if found else None


def around(reader: Reader, version: str) -> tuple[list[Memory], list[Memory]]:
    """What comes before it and after it: in its thread, or without one, in its project."""
    if not (own := position_of(reader, version)):
        return [], []
    refs = reader.projects.of(own.project).stored_refs if own.project else [""]

    def nearest(side: str, order: str) -> list[Memory]:
        found = sqlite.rows(
            reader.db,
            f"SELECT seq FROM versions WHERE project IN ({', '.join('?' * len(refs))}) "
            + ("AND thread = ? AND thread != '' " if own.thread else f"AND kind IN {KINDS} ")
            + f"AND (at, seq) {side} (?, ?) AND state = 'current' "
            f"AND expires > unixepoch('subsec') ORDER BY at {order}, seq {order} LIMIT {_AROUND}",
            *(*refs, *([own.thread] if own.thread else []), own.at, own.seq),
        )
        return list(reader.memories([seq for (seq,) in found]).values())

    return nearest("<", "DESC")[::-1], nearest(">", "ASC")


def repeats(reader: Reader, version: str, state: str) -> list[tuple[str, int, int]]:
    """For each project, how many repeats of a capture are in this state, and the last one's row."""
    query = (
        "SELECT project, count(*), max(seq) FROM versions INDEXED BY versions_digest "
        f"WHERE {REPEATS} AND state = ? AND expires > ? GROUP BY project"
    )
    return sqlite.rows(reader.db, query, version, state, time.time())


def texts_holding(reader: Reader, match: str, limit: int) -> list[str]:
    """The latest that satisfy `match`, which is in FTS5's syntax."""
    return [text for (text,) in sqlite.rows(reader.db, _HOLDING, match, time.time(), limit)]
