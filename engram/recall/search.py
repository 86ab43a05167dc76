"""Hybrid search: filter, score every row by words and meaning, then rank a shortlist with care."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, cast

import numpy as np

from buffer.api.reading import Hit, Passage, Related, Verdict
from buffer.errors import Unavailable
from buffer.records import Memory
from engram.index.vectors import Floats
from engram.recall import language, newer, passages, ranking, shortlist, verdict
from engram.recall.by_meaning import MeaningIndex
from engram.recall.by_words import WordIndex
from engram.recall.catalog import Catalog, Mask, Rows, integers
from engram.recall.following import asked_for
from engram.recall.named import Names
from engram.recall.piece_measures import Asked
from engram.recall.ranking import Matches
from engram.recall.rivals import about_a_rival
from engram.recall.selection import Selection
from engram.recall.similar import similar_memories
from engram.recall.weights import Measures, Weights, weighted_sum, weights_of
from engram.store import sqlite

if TYPE_CHECKING:
    from engram.recall.reader import Reader

_SHORTLIST = 40
_SPARE_FINALISTS = 5
_LANGUAGE_SAMPLE = 24
_MEANING_OF_WORDS = 0.6  # stands in for the cosine of a text that is not yet embedded


@dataclass(slots=True)
class Ranked:
    row: int
    score: float
    grade: int
    signals: dict[str, float]
    passages: list[Passage] = field(default_factory=list)


@dataclass(slots=True)
class Ranking:
    ranked: list[Ranked] = field(default_factory=list)
    needles: dict[str, float] = field(default_factory=dict)  # how the query's words begin: weight
    measures: Measures = field(default_factory=dict)  # of `ranked`, before they were weighted

    @property
    def grade(self) -> int:
        return max((each.grade for each in self.ranked), default=verdict.NONE)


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
        weights = weights_of(self.meaning.model.choice if self.meaning else None)
        found = self.rank(
            query, vector, in_scope, passages.candidates(self.catalog, limit), weights
        )
        asked = Asked(query, vector, found.needles)
        ranked = passages.with_passages(
            self._reader, _with_heirs(found.ranked, heirs), asked, limit
        )
        grade = max((each.grade for each in ranked), default=verdict.NONE)
        if grade == verdict.NONE and not filters.sealed:
            others = self.rank(query, vector, passing & ~in_scope, 3, weights)
            rows = [each.row for each in others.ranked if each.grade > verdict.NONE]
            elsewhere = [memory["project"] for memory in self._reader.memories(rows).values()]
        if ranked and (unread := self._unread(query, in_scope, grade)):
            notices.append(language.NOTICE.format(unread))
            grade, ranked = verdict.WEAK, [replace(each, grade=verdict.WEAK) for each in ranked]
        hits = self._hits(ranked, in_scope, explain)
        stays = asked_for(query, {h["id"]: r.signals for h, r in zip(hits, ranked, strict=True)})
        hits = newer.with_newer(self._reader, hits, filters, in_scope.item, stays)[:limit]
        return Found(verdict.LABELS[grade], hits, list(dict.fromkeys(elsewhere)), notices)

    def similar(self, memory: Memory, limit: int) -> list[Related]:
        """Deliberate memories beside `memory` that repeat it or may contradict it."""
        self.refresh()
        return similar_memories(self._reader, memory, limit)

    def rank(
        self, query: str, vector: Floats | None, mask: Mask, limit: int, weights: Weights
    ) -> Ranking:
        catalog, scope = self.catalog, np.flatnonzero(mask)
        if not len(scope):
            return Ranking()
        matches, scores, embedded = self._match(query, vector, mask, scope, weights)
        rows = shortlist.shortlist(catalog, scope, scores, max(_SHORTLIST, limit))
        cosines: dict[int, dict[int, float]] = {}
        if self.meaning and vector is not None:
            rows = np.union1d(rows, self.meaning.pieces.nearest(vector, mask))
            cosines = self.meaning.of_pieces(vector, rows)
            matches.meaning[list(cosines)] = [max(each.values()) for each in cosines.values()]
            rows = shortlist.with_neighbours(catalog, mask, rows)
        if not len(rows):
            return Ranking()
        measured = ranking.measures(matches, rows)
        scores = ranking.total(ranking.signals(catalog, rows, measured, weights))
        order = shortlist.finalists(catalog, rows, scores, limit + _SPARE_FINALISTS)
        rows, measured = rows[order], {name: values[order] for name, values in measured.items()}
        if self.meaning and vector is not None:
            cosines |= self.meaning.of_pieces(vector, rows[~np.isin(rows, list(cosines))])
            of_piece = [max(cosines.get(row, {0: -1}).values()) for row in rows.tolist()]
            exact = np.maximum(self.meaning.exact(vector, rows), np.array(of_piece, np.float32))
            measured["meaning"] = np.where(embedded[rows], exact, measured["meaning"])
        signals = ranking.signals(catalog, rows, measured, weights)
        totals = ranking.total(signals)
        evidence, grades = self._judge(query, matches, rows, measured, embedded[rows], weights)
        table = np.round(np.array(list(signals.values()), float), 3).T.tolist()
        order = np.argsort(-totals, kind="stable")[:limit]
        ranked = [
            Ranked(
                int(rows[at]),
                float(totals[at]),
                int(grades[at]),
                dict(zip(signals, table[at], strict=True)),
            )
            for at in order
        ]
        beginnings = self.words.terms.beginnings(query)
        terms = zip(matches.words.terms, matches.words.weights.tolist(), strict=True)
        needles = {beginnings.get(term) or term: weight for term, weight in terms}
        return Ranking(
            ranked, needles, {name: each[order] for name, each in (measured | evidence).items()}
        )

    def _match(
        self, query: str, vector: Floats | None, mask: Mask, scope: Rows, weights: Weights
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
        usual = float(meaning[scope[:: len(scope) // 4096 + 1]].mean())
        named = self._names.in_query(query, scope)
        matches = Matches(
            self.catalog, mask, words, meaning, usual, named, self._cannot_read(query)
        )
        scores = ranking.first_scores(matches, scope, weights)
        scores[waiting[scores[waiting] < 1e-3]] = -np.inf  # nothing at all speaks for these
        return matches, scores, embedded

    def _judge(
        self,
        query: str,
        matches: Matches,
        rows: Rows,
        measured: Measures,
        embedded: Mask,
        weights: Weights,
    ) -> tuple[Measures, verdict.Grades]:
        words = matches.words
        held = words.held(rows)
        for each in matches.named:  # "codex" is answered by the author as well as by the text
            naming = np.isin(words.terms, self.words.terms.stems(each.words))
            held[np.ix_(each.fit(self.catalog, rows) == 1, naming)] = True
        scores = ranking.own_scores(measured, weights)
        evidence = verdict.evidence(matches, rows, measured["meaning"], scores, held)
        grades = verdict.grades(
            evidence,
            weights,
            understood=embedded & (not matches.in_another_language),
            coverage=held @ words.shares,
            identifier=words.holds_identifier(held),
            named=verdict.names_it(matches, rows, held),
        )
        grades[(grades == verdict.STRONG) & about_a_rival(query, rows, self.words)] = verdict.WEAK
        in_context = np.maximum(scores, weighted_sum(measured, weights.ranking))
        return evidence, verdict.with_close_followers(grades, in_context)

    def _cannot_read(self, *texts: str) -> bool:
        english_only = self.meaning is not None and not self.meaning.model.multilingual
        return english_only and language.much_is_foreign(texts)

    def _unread(self, query: str, mask: Mask, grade: int) -> str | None:
        """What is in a language that the model does not know, if that bears on the verdict."""
        if grade < verdict.STRONG and self._cannot_read(query):
            return "the question"
        if grade == verdict.NONE:
            for sort in (self.catalog["deliberate"], ~self.catalog["deliberate"]):
                rows = np.flatnonzero(mask & sort)
                sample = self._reader.memories(rows[:: len(rows) // _LANGUAGE_SAMPLE + 1].tolist())
                if self._cannot_read(*(memory["text"] for memory in sample.values())):
                    return "much of what is stored"
        return None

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
