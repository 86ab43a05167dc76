"""The versions that wait for a person's review, in the order that they matter."""

from __future__ import annotations

import time
from collections.abc import Collection
from typing import Any

from engram.index.schema import NEVER
from engram.recall.reader import Reader
from engram.recall.selection import Selection, clause
from engram.store import sqlite
from engram.store.lineage import NEW
from engram.store.log import listed

_WAITING = "FROM versions INDEXED BY versions_review WHERE review != ''"
_PRECEDENCE = f"kind = 'preference', review != '{NEW}'"  # as in the index
_RECALLS_A_DISPUTE = 2  # what a proposal, conflict or complaint weighs in the order


class Part:
    """Of the queue. The rows in `proposed` pass as if the filters' authors had written them."""

    def __init__(self, filters: Selection, proposed: Collection[int] = ()) -> None:
        authors = [each for each in filters.conditions if each[0] == "agent"]
        # Proposals wait too, so the state is not asked about.
        filters.conditions = [c for c in filters.conditions if c[0] not in ("state", "agent")]
        self.where, self.bindings = filters.where()
        if authors:
            written, names = clause(authors)
            self.where += f" AND ({written} OR seq {sqlite.IN_LIST})"
            self.bindings += [*names, listed(proposed)]

    def count(self, reader: Reader) -> int:
        query = f"SELECT count(*) {_WAITING} AND {self.where}"
        return int(sqlite.value(reader.db, query, *self.bindings))

    def among(self, reader: Reader, ids: Collection[str]) -> list[Any]:
        """The precedence, row and id of those versions that are in this part."""
        return sqlite.rows(
            reader.db,
            f"SELECT {_PRECEDENCE}, seq, id FROM documents CROSS JOIN versions USING (seq) "
            f"WHERE id {sqlite.IN_LIST} AND review != '' AND {self.where}",
            *(listed(ids), *self.bindings),
        )

    def first(self, reader: Reader, recalls: dict[str, int], limit: int) -> list[int]:
        """Preferences, then the most recalled and the disputed, then the newest."""
        leading = sqlite.rows(
            reader.db,
            f"SELECT {_PRECEDENCE}, seq, NULL {_WAITING} AND {self.where} "
            "ORDER BY 1 DESC, 2 DESC, 3 DESC LIMIT ?",
            *(*self.bindings, limit),
        )
        ranks = {
            seq: (preference, recalls.get(id_, 0) + _RECALLS_A_DISPUTE * disputed, seq)
            for preference, disputed, seq, id_ in (*leading, *self.among(reader, recalls))
        }
        return sorted(ranks, key=ranks.__getitem__, reverse=True)[:limit]


def count_waiting(reader: Reader, filters: Selection | None = None) -> int:
    if filters:
        return Part(filters).count(reader)
    expired = (
        "SELECT count(*) FROM versions INDEXED BY versions_expiring "
        f"WHERE expires < {NEVER} AND expires <= ? AND review != ''"
    )
    waiting = f"SELECT (SELECT count(*) {_WAITING}) - ({expired})"
    return int(sqlite.value(reader.db, waiting, time.time()))


def waiting_for(reader: Reader, reasons: Collection[str]) -> list[tuple[int, str, str]]:
    """The row, id and memory of each version that waits for one of these reasons."""
    return sqlite.rows(
        reader.db,
        "SELECT seq, id, document ->> 'memory' FROM documents WHERE seq IN "
        f"(SELECT seq {_WAITING} AND review {sqlite.IN_LIST})",
        listed(reasons),
    )


def authors_waiting(reader: Reader) -> set[str]:
    return {agent for (agent,) in sqlite.rows(reader.db, f"SELECT DISTINCT agent {_WAITING}")}
