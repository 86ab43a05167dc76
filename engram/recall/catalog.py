"""The `versions` table in memory, as arrays indexed by log position. Filters become masks."""

from __future__ import annotations

import operator
from collections import defaultdict
from collections.abc import Iterable
from functools import reduce
from itertools import count, islice
from typing import Any

import apsw
import numpy as np
from numpy.typing import NDArray

from buffer.kinds import DELIBERATE_KINDS
from engram.recall.selection import FACETS_UNDER, Selection
from engram.store import sqlite

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram.recall.listing import Cursor
    from engram.recall.selection import Condition

Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]

_LABELS = {
    **dict.fromkeys(("state", "trust", "kind"), np.int8),
    **dict.fromkeys(("project", "agent", "source", "thread"), np.int32),
}
_NUMBERS = {
    **dict.fromkeys(("at", "since", "until", "expires"), np.float64),
    "length": np.float32,
    "digest": np.int64,
    "feedback": np.float32,
    "asks": np.int8,
}
_DERIVED = {"deliberate": np.bool_, "previous": np.int32, "next": np.int32}
_COMPARISONS = {">": operator.gt, ">=": operator.ge, "<=": operator.le}
_FACETS = {"has": "facets WHERE facet = ?", "under": FACETS_UNDER}
_PAGE = 20_000


def grown(array: NDArray[Any], rows: int) -> NDArray[Any]:
    """`array` with room for `rows`. Spare rows are zero, and take no memory until written."""
    if rows <= len(array):
        return array
    larger = np.zeros((rows + rows // 2 + 1024, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


def integers(joined: str | None) -> Rows:
    """The result of SQL's `group_concat`, which is far quicker than fetching rows."""
    return np.fromstring(joined or "", np.intp, sep=",")


class Catalog:
    """Row 0 is never a version, and label 0 is the empty string."""

    def __init__(self, db: apsw.Connection) -> None:
        self._db = db
        self._touched = 0
        self.size = 1
        self._columns: dict[str, NDArray[Any]] = {
            name: np.zeros(1, dtype) for name, dtype in (_LABELS | _NUMBERS | _DERIVED).items()
        }
        self.labels: dict[str, dict[str, int]] = {
            name: defaultdict(count(1).__next__, {"": 0}) for name in _LABELS
        }

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self._columns[column][: self.size]

    def refresh(self) -> tuple[Rows, Rows]:
        """Take in what changed. Returns the new rows, and those whose text is gone or altered."""
        touched = sqlite.value(self._db, "SELECT coalesce(max(touched), 0) FROM versions")
        if touched == self._touched:
            return np.zeros(0, np.intp), np.zeros(0, np.intp)
        known = self.size
        self.size = sqlite.value(self._db, "SELECT max(seq) FROM versions") + 1
        self._columns = {name: grown(array, self.size) for name, array in self._columns.items()}
        cursor = self._db.execute(
            f"SELECT seq, {', '.join(_LABELS | _NUMBERS)} FROM versions WHERE touched > ?",
            (self._touched,),
        )
        changed, rewritten = [], []
        while page := list(islice(cursor, _PAGE)):
            rows = np.array([row[0] for row in page], np.intp)
            digests = self["digest"][rows]
            self._take(rows, page)
            changed.append(rows)
            rewritten.append(rows[(rows < known) & (digests != self["digest"][rows])])
        self._touched = touched
        rows = np.concatenate(changed)
        self["deliberate"][rows] = self.is_in("kind", DELIBERATE_KINDS, rows)
        self._link_threads(np.unique(self["thread"][rows]))
        return rows[rows >= known], np.concatenate(rewritten)

    def masks(self, filters: Selection) -> tuple[Mask, Mask]:
        """What meets the conditions in any project, and what of that is in scope."""
        passing = self._all(filters.conditions)
        return passing, passing & reduce(operator.or_, map(self._all, filters.scopes))

    def newest(self, filters: Selection, limit: int, before: Cursor) -> list[int]:
        rows = np.flatnonzero(self.masks(filters)[1])
        at = self["at"][rows]
        rows = rows[(at < before[0]) | ((at == before[0]) & (rows < before[1]))]
        seqs: list[int] = rows[np.argsort(self["at"][rows], kind="stable")[::-1][:limit]].tolist()
        return seqs

    def is_in(self, column: str, values: Iterable[str], rows: Rows | slice = slice(None)) -> Mask:
        array, known = self[column][rows], self.labels[column]
        found = np.zeros(len(array), np.bool_)
        for value in values:
            if value in known:
                found |= array == known[value]
        return found

    def _all(self, conditions: list[Condition]) -> Mask:
        passing = np.ones(self.size, np.bool_)
        for column, comparison, value in conditions:
            if comparison == "in":
                passing &= self.is_in(column, value)
            elif comparison in _FACETS:
                having = np.zeros(self.size, np.bool_)
                query = f"SELECT group_concat(seq) FROM {_FACETS[comparison]}"
                having[integers(sqlite.value(self._db, query, value))] = True
                passing &= having
            else:
                passing &= _COMPARISONS[comparison](self[column], value)
        return passing

    def _take(self, rows: Rows, page: list[Any]) -> None:
        _, *columns = zip(*page, strict=True)
        for name, values in zip(_LABELS | _NUMBERS, columns, strict=True):
            labels = self.labels.get(name)
            self[name][rows] = list(map(labels.__getitem__, values)) if labels else values

    def _link_threads(self, threads: NDArray[np.int32]) -> None:
        """Point each current version at its neighbours in time, within its thread and project."""
        wanted = np.zeros(len(self.labels["thread"]), np.bool_)
        wanted[threads] = True
        wanted[0] = False
        if not wanted.any():
            return
        rows = np.flatnonzero(wanted[self["thread"]])
        self["previous"][rows] = self["next"][rows] = 0
        rows = rows[self.is_in("state", ["current"], rows)]
        rows = rows[np.lexsort([self[name][rows] for name in ("since", "at", "project", "thread")])]
        earlier, later = rows[:-1], rows[1:]
        together = self["thread"][earlier] == self["thread"][later]
        self["next"][earlier[together]] = later[together]
        self["previous"][later[together]] = earlier[together]
