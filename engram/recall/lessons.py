"""What is worth volunteering for a prompt.

A search answers a question. A prompt is mostly a task, and what helps is a warning that shares only
its subject, so this has weights of its own, which `benchmarks.reminders` fits. For notes and for
conversations, one set says whether to speak, from the arrays alone, and another ranks the pieces.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from math import log
from typing import TYPE_CHECKING, TypedDict

import numpy as np
import orjson

from buffer.errors import Unavailable
from buffer.kinds import DELIBERATE_KINDS
from buffer.records import Memory
from engram.index.pieces import LONGEST, Piece, pieces_of
from engram.index.vectors import Floats
from engram.recall import lesson_wording
from engram.recall.catalog import Rows
from engram.recall.piece_measures import matched
from engram.recall.shortlist import best

if TYPE_CHECKING:
    from engram.recall.reader import Reader
    from engram.recall.selection import Selection

NOTES, TALK = "notes", "conversations"
WEIGHTS = files(__package__).joinpath("lesson_weights.json")
_KINDS = {NOTES: DELIBERATE_KINDS, TALK: ("exchange",)}
_MOST_ROWS = {NOTES: 6, TALK: 20}
_MOST_PIECES = 8  # of one memory, most of which is about other things
_LEADING = 3
_FEW = 10  # a smaller store is no reason to say more
_MOST_SUBJECT_WORDS = 4
_WORDS = 0.5  # against the cosine, in picking what to look into
_MEANING_OF_WORDS = 0.6  # stands in for the cosine of a text that is not embedded
_LEAST_ODDS = {NOTES: 1 / 5, TALK: 1 / 20}  # of a further piece, against the best

Measures = dict[str, float]
Offer = tuple[Memory, Piece]


class Fitted(TypedDict):
    speaking: Measures
    sizes: list[float]
    least: list[float]  # weighted evidence that it takes to speak, in a store of each size
    ranking: Measures  # gives the logarithm of a piece's odds


@dataclass(slots=True)
class Nearest:
    sort: str
    rows: Rows
    cosines: dict[int, dict[int, float]]  # by row and place, where pieces are embedded
    evidence: Measures


@cache
def fitted() -> dict[str, Fitted]:
    weights: dict[str, Fitted] = orjson.loads(WEIGHTS.read_bytes())
    return weights


def weighted(measures: Measures, weights: Measures) -> float:
    return sum(weight * measures[name] for name, weight in weights.items())


def speaks(evidence: Measures, weights: Fitted) -> bool:
    least = np.interp(evidence["size"], weights["sizes"], weights["least"])
    return weighted(evidence, weights["speaking"]) >= float(least)


def ranked(offers: list[tuple[Offer, Measures]], weights: Measures, sort: str) -> list[Offer]:
    scored = sorted(((weighted(m, weights), offer) for offer, m in offers), key=lambda s: -s[0])
    return [offer for score, offer in scored if score >= scored[0][0] + log(_LEAST_ODDS[sort])]


class Prompt:
    """A prompt against the memories within `filters`, but for those of its own conversation."""

    def __init__(self, reader: Reader, text: str, filters: Selection, thread: str = "") -> None:
        self._reader, self._searcher, self._text = reader, reader.searcher, text
        self._searcher.refresh()
        catalog = self._searcher.catalog
        mask = catalog.masks(filters)[1] & (catalog["feedback"] >= 0)
        if thread:
            mask &= ~catalog.is_in("thread", [thread.casefold()])
        self._masks = {sort: mask & catalog.is_in("kind", _KINDS[sort]) for sort in _KINDS}
        mask = self._masks[NOTES] | self._masks[TALK]
        if len(scope := np.flatnonzero(mask)):
            self._words = words = self._searcher.words.score(text, mask, scope)
            self._known = float(words.shares @ words.known)
            routine = lesson_wording.routine_stems(self._searcher.words.terms)
            self._is_subject = np.array([term not in routine for term in words.terms])
            self._vector, self._meaning = self._by_meaning(scope)

    def lessons(self, sort: str) -> list[Offer]:
        """The best first, or nothing."""
        weights, nearest = fitted()[sort], self.nearest(sort)
        if not nearest or not speaks(nearest.evidence, weights):
            return []
        return ranked(self.offers(nearest), weights["ranking"], sort)

    def nearest(self, sort: str) -> Nearest | None:
        if not len(scope := np.flatnonzero(self._masks[sort])):
            return None
        index, meaning, words = self._searcher.meaning, self._meaning, self._words
        rows = scope[best(meaning[scope] + _WORDS * words.score[scope], 2 * _MOST_ROWS[sort])]
        cosines = {}
        if sort == TALK and index and self._vector is not None:
            rows = np.union1d(rows, index.pieces.nearest(self._vector, self._masks[sort]))
            cosines = index.of_pieces(self._vector, rows)
            meaning[list(cosines)] = [max(each.values()) for each in cosines.values()]
        rows = rows[best(meaning[rows] + _WORDS * words.score[rows], _MOST_ROWS[sort])]
        held = words.held(rows[:_LEADING])
        pieces = len(scope) + int(self._searcher.catalog["length"][scope].sum()) // LONGEST
        evidence = {
            "meaning": float(meaning[rows[:_LEADING]].max()),
            "words": float((held @ words.shares).max()),
            "subject": log(1 + int(held[:, self._is_subject].sum(axis=1).max())),
            "size": log(_FEW + pieces),  # the best of many looks better than the best of a few
            "routine": 1 - float(self._is_subject.mean()),
        }
        return Nearest(sort, rows, cosines, evidence)

    def offers(self, nearest: Nearest) -> list[tuple[Offer, Measures]]:
        words, beginnings = self._words, self._searcher.words.terms.beginnings(self._text)
        spelled = [beginnings.get(term) or term for term in words.terms]
        needles = dict(zip(spelled, words.shares.tolist(), strict=True))
        subject = {word: 1.0 for word, own in zip(spelled, self._is_subject, strict=True) if own}
        offers = []
        for row, memory in self._reader.memories(nearest.rows.tolist()).items():
            pieces = pieces_of(memory)
            whole = dict.fromkeys(range(len(pieces)), float(self._meaning[row]))
            match = matched(pieces, nearest.cosines.get(row, whole), needles)
            held = matched(pieces, {}, subject).words
            relevance = np.pad(match.meaning + _WORDS * match.words, 1)
            for place in best(relevance[1:-1], _MOST_PIECES).tolist():
                measures = {
                    "meaning": float(match.meaning[place]),
                    "words": float(match.words[place]),
                    "subject": min(float(held[place]), _MOST_SUBJECT_WORDS),
                }
                if nearest.sort == TALK:
                    measures["beside"] = float(max(relevance[place], relevance[place + 2]))
                    measures["all its words"] = float(words.score[row]) * self._known
                    measures |= lesson_wording.measures(pieces[place])
                if pieces[place].part != "command":
                    offers.append(((memory, pieces[place]), measures))
        return offers

    def _by_meaning(self, scope: Rows) -> tuple[Floats | None, Floats]:
        """The prompt's vector, and the cosines by row."""
        meaning: Floats = np.minimum(self._words.score, 1)
        meaning *= _MEANING_OF_WORDS * self._known
        try:
            if index := self._searcher.meaning:
                vector = index.model.question(self._text)
                cosines = index.approximate(vector, scope)
                return vector, np.where(index.embedded[: len(cosines)], cosines, meaning)
        except Unavailable:  # a model server is away, which `status` reports
            pass
        return None, meaning
