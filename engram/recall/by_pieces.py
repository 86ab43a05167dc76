"""Meaning within long exchanges.

They have about twenty pieces each, too many to keep a byte for each component in memory. A bit for
each picks the nearest pieces, and the codes of just those are read from the index.
"""

from __future__ import annotations

from collections.abc import Callable

import apsw
import numpy as np

from engram.index.vectors import Codes, Floats, code_of, signs_of
from engram.recall.catalog import Mask, Rows, grown, integers
from engram.recall.shortlist import best
from engram.store import sqlite
from engram.store.log import listed

_NEAREST_PIECES = 24
_MOST_ROWS = 3000  # of more exchanges, only those that are nearest as a whole are looked into
_CODES = f"""
SELECT group_concat(seq), group_concat(place), CAST(group_concat(code, '') AS BLOB)
FROM pieces WHERE seq {sqlite.IN_LIST}
"""


class PieceIndex:
    def __init__(
        self, db: apsw.Connection, dimensions: int, as_wholes: Callable[[Floats, Rows], Floats]
    ) -> None:
        """`as_wholes` gives cosines by row."""
        self._db = db
        self._dimensions = dimensions
        self._as_wholes = as_wholes
        self._signs = np.zeros((0, (dimensions + 7) // 8), np.uint8)
        self._taken = 0
        self._spans = np.zeros((0, 2), np.int32)  # by row: its first piece, and how many it has

    def take(self, rows: Rows, signs: tuple[bytes, ...]) -> None:
        width = self._signs.shape[1]
        counts = np.fromiter(map(len, signs), np.intp) // width
        if not counts.any():
            return
        start, end = self._taken, self._taken + int(counts.sum())
        self._signs, self._spans = grown(self._signs, end), grown(self._spans, rows.max() + 1)
        self._signs[start:end] = np.frombuffer(b"".join(signs), np.uint8).reshape(-1, width)
        self._spans[rows] = np.column_stack([start + np.cumsum(counts) - counts, counts])
        self._taken = end

    def drop(self, rows: Rows) -> None:
        rows = rows[rows < len(self._spans)]
        self._signs[self._places(rows)[0]] = self._spans[rows] = 0

    def nearest(self, vector: Floats, mask: Mask) -> Rows:
        """The rows that hold the pieces nearest to `vector`."""
        import numkong  # absent where it has no wheel, and no model is loaded there

        size = min(len(mask), len(self._spans))
        if not len(rows := np.flatnonzero(mask[:size] & (self._spans[:size, 1] > 0))):
            return rows
        if len(rows) > _MOST_ROWS:
            cosines = self._as_wholes(vector, rows)[rows]
            rows = rows[np.argpartition(cosines, -_MOST_ROWS)[-_MOST_ROWS:]]
        places, owners = self._places(rows)
        distances = np.empty((1, len(places)), np.float32)
        asked, signs = signs_of(code_of(vector))[np.newaxis], self._signs.take(places, axis=0)
        numkong.cdist(asked, signs, "hamming", dtype="uint1", out=distances)
        return np.unique(owners[best(-distances[0], _NEAREST_PIECES)])

    def codes(self, rows: Rows) -> tuple[Rows, Rows, Codes]:
        """Each embedded piece of `rows`: its row, its place there, and its code."""
        wanted = listed(rows.tolist() if self._taken else [])
        ((owners, places, codes),) = sqlite.rows(self._db, _CODES, wanted)
        table = np.frombuffer(codes or b"", np.int8).reshape(-1, self._dimensions)
        return integers(owners), integers(places), table

    def _places(self, rows: Rows) -> tuple[Rows, Rows]:
        """Where the signs of all pieces of `rows` lie, and the row of each."""
        starts, counts = self._spans[rows].T
        shifts = np.repeat(starts - (np.cumsum(counts) - counts), counts)
        return np.arange(len(shifts)) + shifts, np.repeat(rows, counts)
