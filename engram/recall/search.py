"""Hybrid search: filter, score every row by words and meaning, then rank a shortlist with care."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, cast

import numpy as np

from buffer.api.reading import Hit, Passage, Related, Verdict
from buffer.errors import Unavailable
from buffer.records import Memory
from engram.index.vectors import Floats
from engram.recall import newer, passages, ranking, shortlist, verdict
from engram.recall.by_meaning import MeaningIndex
from engram.recall.by_words import WordIndex
from engram.recall.catalog import Catalog, Mask, Rows, integers
from engram.recall.following import asked_for
from engram.recall.named import Names
from engram.recall.piece_measures import Asked
from engram.recall.ranking import Matches
from engram.recall.selection import Selection
from engram.recall.similar import similar_memories
from engram.store import sqlite

if TYPE_CHECKING:
    from engram.recall.reader import Reader

_SHORTLIST = 40
_SPARE_FINALISTS = 5
_CODE_ERROR = 0.01
_MEANING_OF_WORDS = 0.6  # stands in for the cosine of a text that is not yet embedded


@dataclass(slots=True)
class Ranked:
    row: int
    score: float
    grade: int
    signals: dict[str, float]
    passages: list[Passage] = field(default_factory=list)


@dataclass(slots=True)
class Found:
    verdict: Verdict
    hits: list[Hit]
    elsewhere: list[str | None]  # other projects with matches, if this one has none
    notices: list[str]


def _with_heirs(ranked: list[Ranked], heirs: dict[int, int]) -> list[Ranked]:
    best: dict[int, Ranked] = {}
    for each in ranked:
        row = heirs.get(each.row, each.row)
        best.setdefault(row, replace(each, row=row))
    return list(best.values())


class Searcher:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self.catalog = Catalog(reader.db)
        self.words = WordIndex(reader.db, self.catalog)
        self.meaning: MeaningIndex | None = None
        self._names = Names(self.catalog)

    def refresh(self) -> None:
        """Call inside the read transaction that the search will use."""
        db, model = self._reader.db, self._reader.model
        added, rewritten = self.catalog.refresh()
        self.words.refresh(added, rewritten)
        if model is None or sqlite.mark(db, "model") != model.fingerprint:
            self.meaning = None
            return
        if self.meaning is None or self.meaning.model.fingerprint != model.fingerprint:
            self.meaning = MeaningIndex(db, self.catalog, model)
        self.meaning.refresh(rewritten)

    def search(self, query: str, filters: Selection, limit: int, *, explain: bool = False) -> Found:
        self.refresh()
        notices, elsewhere = [], []
        try:
            vector = self.meaning.model.question(query) if self.meaning else None
        except Unavailable as error:
            vector = None
            notices.append(f"Searched by words only: {error}.")
        passing, in_scope = self.catalog.masks(filters)
        heirs = {} if filters.of_the_past else newer.heirs(self._reader)
        in_scope[list(heirs)] = in_scope[list(heirs.values())]  # the old words lead to the new
        wanted = passages.candidates(self.catalog, limit)
        ranked, needles = self._rank(query, vector, in_scope, wanted)
        ranked = _with_heirs(ranked, heirs)
        ranked = passages.with_passages(self._reader, ranked, Asked(query, vector, needles), limit)
        grade = max((each.grade for each in ranked), default=verdict.NONE)
        hits = self._hits(ranked, in_scope, explain)
        stays = asked_for(query, {h["id"]: r.signals for h, r in zip(hits, ranked, strict=True)})
        hits = newer.with_newer(self._reader, hits, filters, in_scope.item, stays)[:limit]
        if grade == verdict.NONE and not filters.sealed:
            others, _ = self._rank(query, vector, passing & ~in_scope, limit=3)
            rows = [each.row for each in others if each.grade > verdict.NONE]
            elsewhere = [memory["project"] for memory in self._reader.memories(rows).values()]
        return Found(verdict.LABELS[grade], hits, list(dict.fromkeys(elsewhere)), notices)

    def similar(self, memory: Memory, limit: int) -> list[Related]:
        """Deliberate memories beside `memory` that repeat it or may contradict it."""
        self.refresh()
        return similar_memories(self._reader, memory, limit)

    def _rank(
        self, query: str, vector: Floats | None, mask: Mask, limit: int
    ) -> tuple[list[Ranked], dict[str, float]]:
        """With the beginnings of the query's words, and their weights."""
        catalog, scope = self.catalog, np.flatnonzero(mask)
        if not len(scope):
            return [], {}
        matches, scores, embedded = self._match(query, vector, mask, scope)
        rows = shortlist.shortlist(catalog, scope, scores, max(_SHORTLIST, limit))
        cosines: dict[int, dict[int, float]] = {}
        if self.meaning and vector is not None:
            rows = np.union1d(rows, self.meaning.pieces.nearest(vector, mask))
            cosines = self.meaning.of_pieces(vector, rows)
            matches.meaning[list(cosines)] = [max(each.values()) for each in cosines.values()]
            rows = shortlist.with_neighbours(catalog, mask, rows)
        if not len(rows):
            return [], {}
        signals = ranking.signals(matches, rows, self._of_meaning(matches, vector, rows, scope))
        order = shortlist.finalists(catalog, rows, ranking.total(signals), limit + _SPARE_FINALISTS)
        rows, signals = rows[order], {name: values[order] for name, values in signals.items()}
        if self.meaning and vector is not None:
            cosines |= self.meaning.of_pieces(vector, rows[~np.isin(rows, list(cosines))])
            of_piece = [max(cosines.get(row, {0: -1}).values()) for row in rows.tolist()]
            exact = np.maximum(self.meaning.exact(vector, rows), np.array(of_piece, np.float32))
            signals["meaning"] = np.where(embedded[rows], exact, signals["meaning"])
        signals["crowding"] = ranking.crowding(catalog["deliberate"][rows], ranking.total(signals))
        totals = ranking.total(signals)
        grades = self._grades(matches, rows, signals["meaning"], embedded[rows])
        table = np.round(np.array(list(signals.values()), float), 3).T.tolist()
        ranked = [
            Ranked(
                int(rows[at]),
                float(totals[at]),
                grades[at],
                dict(zip(signals, table[at], strict=True)),
            )
            for at in np.argsort(-totals, kind="stable")[:limit]
        ]
        beginnings = self.words.terms.beginnings(query)
        weights = zip(matches.words.terms, matches.words.weights.tolist(), strict=True)
        return ranked, {beginnings.get(term) or term: weight for term, weight in weights}

    def _of_meaning(
        self, matches: Matches, vector: Floats | None, rows: Rows, scope: Rows
    ) -> ranking.Signals:
        if not self.meaning or vector is None:
            return {}
        later = self.meaning.openings(vector, rows) - matches.meaning[rows] + _CODE_ERROR
        typical = ranking.TYPICAL * self.meaning.typicality(vector, rows, scope)
        return {
            "opening": ranking.OPENING * np.minimum(later, 0) * self.meaning.embedded[rows],
            "typical": np.minimum(typical, ranking.MOST_FOR_ATYPICAL),
        }

    def _match(
        self, query: str, vector: Floats | None, mask: Mask, scope: Rows
    ) -> tuple[Matches, Floats, Mask]:
        """With a first score for each row of the scope, and which rows have a vector."""
        words = self.words.score(query, mask, scope)
        if self.meaning and vector is not None:
            meaning, embedded = self.meaning.approximate(vector, scope), self.meaning.embedded
        else:
            meaning, embedded = np.zeros_like(words.score), np.zeros_like(mask)
        waiting = np.flatnonzero(~embedded[scope])
        rows = scope[waiting]
        meaning[rows] = _MEANING_OF_WORDS * np.minimum(words.score[rows], 1)
        scores = meaning[scope]
        usual = float(scores[:: len(scope) // 4096 + 1].mean())
        scores += np.float32(ranking.WORDS) * words.score[scope]
        named = self._names.in_query(query, scope)
        for each in named:
            scores += np.float32(ranking.NAMED[each.signal]) * each.fit(self.catalog, scope)
        scores[waiting[scores[waiting] < 1e-3]] = -np.inf  # nothing at all speaks for these
        return Matches(self.catalog, mask, words, meaning, usual, named), scores, embedded

    def _grades(self, matches: Matches, rows: Rows, cosines: Floats, embedded: Mask) -> list[int]:
        words = matches.words
        held, known = words.held(rows), words.known.copy()
        for each in matches.named:  # "codex" is answered by the author as well as by the text
            naming = np.isin(words.terms, self.words.terms.stems(each.words))
            fits = each.fit(self.catalog, rows) == 1
            held[np.ix_(fits, naming)] = True
            known[naming] |= fits.any()
        deliberate = self.catalog["deliberate"]
        on_purpose = np.count_nonzero(deliberate & matches.mask)
        captured = np.count_nonzero(matches.mask) - on_purpose
        return verdict.grades(
            cosines,
            embedded,
            held @ words.shares,
            words.holds_identifier(held),
            unknown=float(~known @ words.shares),
            candidates=np.where(deliberate[rows], on_purpose, captured),
        )

    def _hits(self, ranked: list[Ranked], mask: Mask, explain: bool) -> list[Hit]:
        repeats = [self._repeats(each.row, mask) for each in ranked]
        memories = self._reader.memories([row for row, _ in repeats])
        hits: list[Hit] = []
        for each, (row, count) in zip(ranked, repeats, strict=True):
            score, match = round(each.score, 4), verdict.LABELS[each.grade]
            hit = cast(Hit, {**memories[row], "score": score, "match": match, "count": count})
            hit["passages"] = each.passages
            if explain:
                hit["explain"] = {name: value for name, value in each.signals.items() if value}
            hits.append(hit)
        return hits

    def _repeats(self, row: int, mask: Mask) -> tuple[int, int]:
        """The row that stands for a capture's repeats, and how many there are."""
        catalog = self.catalog
        if catalog["deliberate"][row]:
            return row, 1
        query = "SELECT group_concat(seq) FROM versions WHERE digest = ?"
        rows = integers(sqlite.value(self._reader.db, query, int(catalog["digest"][row])))[::-1]
        rows = rows[mask[rows]]
        return int(rows[catalog["at"][rows].argmax()]), len(rows)
