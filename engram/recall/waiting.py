"""The versions that wait for a person's review, in the order that they matter."""

from __future__ import annotations

import time

from engram.index.schema import NEVER
from engram.recall.reader import Reader
from engram.recall.selection import Selection
from engram.store import sqlite
from engram.store.lineage import NEW
from engram.store.log import listed

_WAITING = "FROM versions INDEXED BY versions_review WHERE review != ''"
_PRECEDENCE = f"kind = 'preference', review != '{NEW}'"  # as in the index
_RECALLS_A_DISPUTE = 2  # what a proposal, conflict or complaint weighs in the order


def count_waiting(reader: Reader, filters: Selection | None = None) -> int:
    if filters:
        where, bindings = _where(filters)
        return int(sqlite.value(reader.db, f"SELECT count(*) {_WAITING} AND {where}", *bindings))
    expired = (
        "SELECT count(*) FROM versions INDEXED BY versions_expiring "
        f"WHERE expires < {NEVER} AND expires <= ? AND review != ''"
    )
    waiting = f"SELECT (SELECT count(*) {_WAITING}) - ({expired})"
    return int(sqlite.value(reader.db, waiting, time.time()))


def first_waiting(
    reader: Reader, filters: Selection, recalls: dict[str, int], limit: int
) -> list[int]:
    """Preferences, then the most recalled and the disputed, then the newest."""
    where, bindings = _where(filters)
    leading = sqlite.rows(
        reader.db,
        f"SELECT {_PRECEDENCE}, seq, NULL {_WAITING} AND {where} "
        "ORDER BY 1 DESC, 2 DESC, 3 DESC LIMIT ?",
        *(*bindings, limit),
    )
    recalled = sqlite.rows(
        reader.db,
        f"SELECT {_PRECEDENCE}, seq, id FROM documents CROSS JOIN versions USING (seq) "
        f"WHERE id {sqlite.IN_LIST} AND review != '' AND {where}",
        *(listed(recalls), *bindings),
    )
    ranks = {
        seq: (preference, recalls.get(id_, 0) + _RECALLS_A_DISPUTE * disputed, seq)
        for preference, disputed, seq, id_ in (*leading, *recalled)
    }
    return sorted(ranks, key=ranks.__getitem__, reverse=True)[:limit]


def _where(filters: Selection) -> tuple[str, list[object]]:
    """Proposals wait too, so the state is not asked about."""
    filters.conditions = [each for each in filters.conditions if each[0] != "state"]
    return filters.where()
