"""Meaning within long exchanges.

They have about ten pieces each, too many to keep a byte for each component in memory. A bit for
each picks the nearest pieces, and the codes of just those are read from the index.
"""

from __future__ import annotations

import apsw
import numpy as np
from numpy.typing import NDArray

from engram.index.vectors import Codes, Floats, code_of, signs_of
from engram.recall.catalog import Mask, Rows, grown
from engram.recall.shortlist import best
from engram.store import sqlite
from engram.store.log import listed

_NEAREST_PIECES = 48
_GATHER_BELOW = 0.1  # of all rows


class PieceIndex:
    def __init__(self, db: apsw.Connection, dimensions: int) -> None:
        self._db = db
        self._dimensions = dimensions
        self._signs = np.zeros((0, (dimensions + 7) // 8), np.uint8)
        self._owners = np.zeros(0, np.int32)
        self._count = 0

    def take(self, rows: Rows, signs: tuple[bytes, ...]) -> None:
        width = self._signs.shape[1]
        owners = np.repeat(rows, np.fromiter(map(len, signs), np.intp) // width)
        start, end = self._count, self._count + len(owners)
        self._signs, self._owners = grown(self._signs, end), grown(self._owners, end)
        self._signs[start:end] = np.frombuffer(b"".join(signs), np.uint8).reshape(-1, width)
        self._owners[start:end], self._count = owners, end

    def drop(self, rows: Rows) -> None:
        gone = np.isin(self._owners, rows)
        self._signs[gone] = self._owners[gone] = 0

    def nearest(self, vector: Floats, mask: Mask) -> Rows:
        """The rows that hold the pieces nearest to `vector`."""
        import numkong  # absent where it has no wheel, and no model is loaded there

        signs, owners = self._signs[: self._count], self._owners[: self._count]
        wanted = mask.take(owners)
        if np.count_nonzero(wanted) < _GATHER_BELOW * len(owners):
            signs, owners, wanted = signs[wanted], owners[wanted], wanted[wanted]
        if not len(owners):
            return np.zeros(0, np.intp)
        distances = np.empty((1, len(owners)), np.float32)
        asked = signs_of(code_of(vector))[np.newaxis]
        numkong.cdist(asked, signs, "hamming", dtype="uint1", out=distances)
        closeness = np.negative(distances[0], out=distances[0])
        closeness[~wanted] = -np.inf
        return np.unique(owners[best(closeness, _NEAREST_PIECES)]).astype(np.intp)

    def codes(self, rows: Rows) -> tuple[Rows, NDArray[np.intp], Codes]:
        """Each embedded piece of `rows`: its row, its place there, and its code."""
        query = f"SELECT seq, place, code FROM pieces WHERE seq {sqlite.IN_LIST}"
        found = sqlite.rows(self._db, query, listed(rows.tolist())) if self._count else []
        owners, places, codes = zip(*found, strict=True) if found else ((), (), ())
        table = np.frombuffer(b"".join(codes), np.int8).reshape(-1, self._dimensions)
        return np.array(owners, np.intp), np.array(places, np.intp), table
