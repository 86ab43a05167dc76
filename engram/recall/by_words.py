"""BM25 over FTS5's postings.

FTS5 ranks every matching row before any filter, and weighs words over the whole store. Scoring
its postings here is several times quicker, and weighs a word by the memories being searched.
"""

from __future__ import annotations

from collections import Counter, OrderedDict
from dataclasses import dataclass
from itertools import islice

import apsw
import numpy as np
import orjson
from numpy.typing import NDArray

from engram.index import words
from engram.index.vectors import Floats
from engram.recall.catalog import Catalog, Mask, Rows, integers
from engram.recall.question import Terms
from engram.store import sqlite

_SATURATION = 1.2
_LENGTH_WEIGHT = 0.5
_CACHED_POSTINGS = 4_000_000
_POSTING_OVERHEAD = 100
_MOST_ROWS_TO_PATCH = 50
_LITERAL_MATCHES = 200
_MOST_TERMS_READ, _MOST_TERMS = 200, 32  # of a long query, the rarest count
_RARE_ROWS, _RARE_SHARE = 5, 0.002

Postings = tuple[NDArray[np.signedinteger], NDArray[np.uint8]]  # rows, and the term's count in each


@dataclass(slots=True)
class WordScores:
    """`score` and `bits` are by row; the rest is by term."""

    terms: list[str]
    score: Floats  # 1 for a text of usual length that holds each known term once
    bits: NDArray[np.uint32]  # which terms it holds
    weights: Floats  # sum to 1 over the terms that the scope holds
    shares: Floats  # sum to 1 over all terms
    known: Mask
    spelled: Mask  # like a name in code
    rare: Mask

    @property
    def known_share(self) -> float:
        """How much of the question the scope has words for."""
        return float(self.shares @ self.known)

    def held(self, *rows: Rows) -> Mask:
        """A table of row by term: whether any of the rows given for that position holds it."""
        bits = np.bitwise_or.reduce([self.bits[each] for each in rows])
        places = np.arange(len(self.terms), dtype=np.uint32)
        return np.asarray(bits[:, np.newaxis] >> places & 1, np.bool_)

    def holds_identifier(self, held: Mask) -> Mask:
        return np.asarray(held[:, self.spelled & self.rare].any(axis=1))


class WordIndex:
    def __init__(self, db: apsw.Connection, catalog: Catalog) -> None:
        self._db = db
        self._catalog = catalog
        self.terms = Terms(db)
        self._cache: OrderedDict[str, Postings] = OrderedDict()
        self._cached = 0

    def refresh(self, added: Rows, rewritten: Rows) -> None:
        """Keep the postings of common words, which are the costly ones, across small writes."""
        erased = self._catalog.is_in("state", ["erased"], added).any()
        if len(added) > _MOST_ROWS_TO_PATCH or len(rewritten) or erased:
            self._cache.clear()
            self._cached = 0
        for seq in sorted(added.tolist()) if self._cache else ():
            document = sqlite.value(self._db, "SELECT document FROM documents WHERE seq = ?", seq)
            text = words.indexed_text(words.searchable_text(orjson.loads(document)))
            for term, times in Counter(self.terms.stems(text)).items():
                if term in self._cache:
                    rows, counts = self._cache[term]
                    self._cache[term] = (
                        np.append(rows, np.int32(seq)),
                        np.append(counts, np.uint8(min(times, 255))),
                    )
                    self._cached += 1

    def score(self, query: str, mask: Mask, scope: Rows) -> WordScores:
        asked = self.terms.of_query(query)[:_MOST_TERMS_READ]
        found = {term: self._matching(term, mask) for term in asked}
        found = found or {query: self._literal(query, mask)}
        terms = sorted(found, key=lambda term: len(found[term][0]) or len(scope))[:_MOST_TERMS]
        holders = np.array([len(found[term][0]) for term in terms])
        known = holders > 0
        rarity = np.log1p(
            (len(scope) - np.maximum(holders, 1) + 0.5) / (np.maximum(holders, 1) + 0.5)
        )
        weights = (rarity / (rarity @ known or 1)).astype(np.float32)
        lengths = self._catalog["length"]
        usual_length = lengths[scope[:: len(scope) // 4096 + 1]].mean()
        score, bits = np.zeros(len(mask), np.float32), np.zeros(len(mask), np.uint32)
        for place, (term, weight) in enumerate(zip(terms, weights, strict=True)):
            rows, counts = found[term]
            damping = _SATURATION * (1 + _LENGTH_WEIGHT * (lengths[rows] / usual_length - 1))
            score[rows] += weight * (1 + _SATURATION) * counts / (counts + damping)
            bits[rows] |= np.uint32(1 << place)
        rare = known & (holders <= max(_RARE_ROWS, len(scope) * _RARE_SHARE))
        names = self.terms.identifiers(query)
        spelled = np.array([term in names for term in terms])
        shares = (rarity / rarity.sum()).astype(np.float32)
        return WordScores(terms, score, bits, weights, shares, known, spelled, rare)

    def holds_any(self, text: str, rows: Rows) -> Mask:
        """Which of `rows` hold a word of `text`."""
        holders = [self._postings(term)[0] for term in self.terms.stems(text)]
        return np.isin(rows, np.concatenate(holders), kind="table")

    def _matching(self, term: str, mask: Mask) -> Postings:
        rows, counts = self._postings(term)
        wanted = np.flatnonzero(mask[rows])
        return rows[wanted].astype(np.intp), counts[wanted]

    def _postings(self, term: str) -> Postings:
        if term in self._cache:
            self._cache.move_to_end(term)
            return self._cache[term]
        query = "SELECT group_concat(doc) FROM occurrences WHERE term = ?"
        occurrences = integers(sqlite.value(self._db, query, term))
        starts = np.flatnonzero(np.diff(occurrences, prepend=-1))
        counts = np.minimum(np.diff(starts, append=len(occurrences)), 255)
        postings = self._cache[term] = occurrences[starts].astype(np.int32), counts.astype(np.uint8)
        self._cached += len(starts) + _POSTING_OVERHEAD
        while self._cached > _CACHED_POSTINGS:
            self._cached -= len(self._cache.popitem(last=False)[1][0]) + _POSTING_OVERHEAD
        return postings

    def _literal(self, query: str, mask: Mask) -> Postings:
        """A query of punctuation alone has no terms, so the texts are scanned for it."""
        found = self._db.execute(
            "SELECT seq FROM documents WHERE instr(document, ?) AND instr(document ->> 'text', ?) "
            "ORDER BY seq DESC",
            (orjson.dumps(query).decode()[1:-1], query),
        )
        wanted = (seq for (seq,) in found if mask[seq])
        rows = np.array(list(islice(wanted, _LITERAL_MATCHES)))
        found.close(force=True)
        return rows.astype(np.int32), np.ones(len(rows), np.uint8)
