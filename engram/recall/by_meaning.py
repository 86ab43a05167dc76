"""Similarity of meaning: one-byte codes in memory pick a shortlist, and sqlite-vec scores it."""

from __future__ import annotations

from itertools import accumulate

import apsw
import numpy as np
from numpy.typing import NDArray

from engram.index import schema
from engram.index.vectors import IS_ZEROED, WITH_VECTORS, Floats, code_of, code_scale, unless_zeroed
from engram.recall.by_pieces import PieceIndex
from engram.recall.catalog import Catalog, Rows, grown
from engram.recall.model import Model, unit
from engram.store import sqlite
from engram.store.log import listed

_PAGE = 10_000
_GATHER_BELOW = 0.3  # of all rows; above it, scanning everything beats copying the wanted ones


class MeaningIndex:
    """The first chunk of each text lies at its row. Further chunks lie apart, with their owners."""

    def __init__(self, db: apsw.Connection, catalog: Catalog, model: Model) -> None:
        self._db = db
        self._catalog = catalog
        self.model = model
        schema.load_vector_extension(db)
        self._last_chunk = 0
        self._first = np.zeros((0, model.dimensions), np.int8)
        self._further = np.zeros((0, model.dimensions), np.int8)
        self._owners = np.zeros(0, np.intp)
        self._further_count = 0
        self.embedded = np.zeros(0, np.bool_)
        self.pieces = PieceIndex(db, model.dimensions, self.approximate)

    def refresh(self, rewritten: Rows) -> None:
        self._first = grown(self._first, self._catalog.size)
        self.embedded = grown(self.embedded, self._catalog.size)
        self._drop(rewritten)
        query = "SELECT chunk, seq, code, signs FROM chunks WHERE chunk > ? ORDER BY chunk LIMIT ?"
        while page := sqlite.rows(self._db, query, self._last_chunk, _PAGE):
            chunks, seqs, blobs, signs = zip(*page, strict=True)
            self._take(np.array(seqs), np.frombuffer(b"".join(blobs), np.int8))
            self.pieces.take(np.array(seqs), signs)
            self._last_chunk = chunks[-1]

    def approximate(self, vector: Floats, scope: Rows) -> Floats:
        """Cosines by row, within about 0.003. Only the rows of `scope` are meaningful."""
        size, code = self._catalog.size, code_of(vector)
        if len(scope) < size * _GATHER_BELOW:
            cosines = np.zeros(size, np.float32)
            cosines[scope] = _dots(code, self._first[scope])
        else:
            cosines = _dots(code, self._first[:size])
        if count := self._further_count:
            np.maximum.at(cosines, self._owners[:count], _dots(code, self._further[:count]))
        cosines *= np.float32(code_scale(len(vector)) ** -2)
        return self._above_floor(cosines)

    def of_pieces(self, vector: Floats, rows: Rows) -> dict[int, dict[int, float]]:
        """Cosines by row and place, for those of `rows` that are embedded in pieces."""
        owners, places, codes = self.pieces.codes(rows)
        found: dict[int, dict[int, float]] = {}
        if len(owners):
            dots = _dots(code_of(vector), codes) * np.float32(code_scale(len(vector)) ** -2)
            cosines = self._above_floor(dots).tolist()
            for row, place, cosine in zip(owners.tolist(), places.tolist(), cosines, strict=True):
                found.setdefault(row, {})[place] = cosine
        return found

    def of_each_piece(self, vector: Floats, rows: Rows, counts: list[int]) -> tuple[Floats, Floats]:
        """The vectors and cosines of all pieces of `rows`, which have `counts` pieces each.

        Where a text was embedded whole, a piece has the window that lies as far into it.
        """
        firsts = dict(zip(rows.tolist(), accumulate(counts, initial=0), strict=False))
        codes = np.zeros((sum(counts), self.model.dimensions), np.int8)
        owners, places, found = self.pieces.codes(rows)
        codes[np.array([firsts[row] for row in owners.tolist()], np.intp) + places] = found
        pieced = set(owners.tolist())
        for (row, first), count in zip(firsts.items(), counts, strict=True):
            if row not in pieced and self.embedded[row]:
                further = np.flatnonzero(self._owners == row if count > 1 else False)
                windows = np.vstack([self._first[row], self._further[further]])
                middles = (np.arange(count) + 0.5) * len(windows) / count
                codes[first : first + count] = windows[middles.astype(np.intp)]
        vectors = codes.astype(np.float32) / np.float32(code_scale(len(vector)))
        return vectors, self._above_floor(vectors @ vector)

    def exact(self, vector: Floats, rows: Rows) -> Floats:
        """The cosine of each row's best chunk; 0 where it has none yet."""
        found = sqlite.rows(
            self._db,
            f"SELECT seq, 1 - min(vec_distance_cosine(vector, ?)), max({IS_ZEROED}) "
            f"FROM {WITH_VECTORS} WHERE seq {sqlite.IN_LIST} GROUP BY seq",
            *(vector.tobytes(), listed(rows.tolist())),
        )
        best = dict(unless_zeroed(found))
        return self._above_floor(np.array([best.get(row, 0) for row in rows.tolist()], np.float32))

    def vector_of(self, row: int, text: str) -> Floats:
        """Of the row's beginning, from its code if it has one."""
        if self.embedded[row]:
            return unit(self._first[row].astype(np.float32))
        return self.model.passages(text)[0]

    def _above_floor(self, cosines: Floats) -> Floats:
        if floor := self.model.floor:
            cosines -= floor
            cosines /= 1 - floor
        return cosines

    def _take(self, rows: Rows, flat_codes: NDArray[np.int8]) -> None:
        codes = flat_codes.reshape(len(rows), -1)
        first = (np.diff(rows, prepend=-1) != 0) & ~self.embedded[rows]
        self._first[rows[first]] = codes[first]
        self.embedded[rows] = True
        start, end = self._further_count, self._further_count + int((~first).sum())
        self._further, self._owners = grown(self._further, end), grown(self._owners, end)
        self._further[start:end], self._owners[start:end] = codes[~first], rows[~first]
        self._further_count = end

    def _drop(self, rows: Rows) -> None:
        if len(rows):
            self._first[rows] = self.embedded[rows] = 0
            self._further[np.isin(self._owners, rows)] = 0
            self.pieces.drop(rows)


def _dots(code: NDArray[np.int8], codes: NDArray[np.int8]) -> Floats:
    import numkong  # absent where it has no wheel, and no model is loaded there

    dots = np.empty((1, len(codes)), np.float32)
    numkong.cdist(code[np.newaxis], codes, "dot", out=dots)
    return np.asarray(dots[0])
