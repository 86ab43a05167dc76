"""The score of a shortlisted row, as a sum of signals that `--explain` can show."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from buffer.caller import CONFIRMED
from engram.index.vectors import Floats
from engram.recall.by_words import WordScores
from engram.recall.catalog import Catalog, Mask, Rows
from engram.recall.named import Named
from engram.recall.weights import Measures, Weights, weighted_sum

# These are policy. No recall set can say what a vote or a confirmation should be worth.
UNFITTED = {"meaning": 1.0, "kind": 0.15, "feedback": 0.1, "confirmed": 0.03, "recency": 0.02}
_ONLY_WORDS = 2.0
_RECENCY_SECONDS = 30 * 86_400
_FIRST_CAPTURE_LOSES, _LATER_ONES_LOSE, _CROWD = 0.22, 0.5, 4
_AS_RELEVANT, _MARGIN = 0.85, 0.01
_FULL_TURN_CHARACTERS, _LEAST_SUBSTANCE = 250, -2.2
OF_THREADS = ("words_nearby", "before", "question_before", "substance", "only_asks")
_PARTS = {"words": ("bm25", "coverage"), "thread": OF_THREADS}  # signals of several measures

Signals = dict[str, Floats]


@dataclass(slots=True)
class Matches:
    """How the whole scope matches a query. `meaning` is by row, like the scores in `words`."""

    catalog: Catalog
    mask: Mask
    words: WordScores
    meaning: Floats
    usual_meaning: float
    named: list[Named]
    in_another_language: bool  # than the model knows

    @property
    def worth_of_words(self) -> float:
        """The few words that a scope has of a question say little, unless they are all there is."""
        return _ONLY_WORDS if self.in_another_language else self.words.known_share

    def of_neighbours(self, rows: Rows) -> Floats:
        relevance = self.meaning[rows] - self.usual_meaning + self.words.score[rows] / 2
        return np.asarray(np.maximum(relevance, 0) * self.mask[rows], np.float32)


def first_scores(matches: Matches, scope: Rows, weights: Weights) -> Floats:
    """The signals that are cheap enough for every row, to pick a shortlist."""
    words, weight = matches.words, weights.ranking
    by_words = (weight["bm25"] + weight["coverage"]) * matches.worth_of_words
    scores = matches.meaning[scope] + np.float32(by_words) * words.score[scope]
    for each in matches.named:
        scores += np.float32(weight[each.signal]) * each.fit(matches.catalog, scope)
    return scores


def measures(matches: Matches, rows: Rows) -> Measures:
    catalog, words = matches.catalog, matches.words
    held, at = words.held(rows), catalog["at"][rows]
    coverage = held @ words.shares
    # A short text that is mostly the query beats a long one that mentions it.
    density = coverage / words.weights.max(initial=1e-9) / (catalog["length"][rows] / 8 + 2)
    found = {
        "meaning": matches.meaning[rows],
        "bm25": words.score[rows] * matches.worth_of_words,
        "coverage": coverage,
        "density": np.minimum(density, 1),
        **{each.signal: each.fit(catalog, rows) for each in matches.named},
        **_in_thread(matches, rows, held),
        "feedback": catalog["feedback"][rows],
        "confirmed": catalog.is_in("trust", [CONFIRMED], rows),
        "recency": np.exp((at - at.max()) / _RECENCY_SECONDS),
    }
    return {name: np.asarray(values, np.float32) for name, values in found.items()}


def signals(catalog: Catalog, rows: Rows, measured: Measures, weights: Weights) -> Signals:
    found: Signals = {}
    for name, values in measured.items():
        signal = next((whole for whole, parts in _PARTS.items() if name in parts), name)
        found[signal] = found.get(signal, 0) + np.float32(weights.ranking[name]) * values
    found["standing"] = _standing(catalog, rows, measured, weights)
    return found


def own_scores(measured: Measures, weights: Weights) -> Floats:
    """What each row would score outside its thread."""
    return weighted_sum(measured, weights.ranking | dict.fromkeys(OF_THREADS, 0.0))


def total(found: Signals) -> Floats:
    return np.asarray(np.sum(list(found.values()), axis=0))


def _in_thread(matches: Matches, rows: Rows, held: Mask) -> Measures:
    catalog, words = matches.catalog, matches.words
    threaded = catalog["thread"][rows] != 0
    if not threaded.any():
        return {}
    before, after = catalog["previous"][rows], catalog["next"][rows]
    nearby = words.held(before, after, catalog["previous"][before], catalog["next"][after])
    match_before = matches.of_neighbours(before)
    turn = threaded & ~catalog.is_in("kind", ["exchange"], rows)  # an exchange is whole
    substance = np.clip(
        np.log(catalog["length"][rows] / _FULL_TURN_CHARACTERS), _LEAST_SUBSTANCE, 0
    )
    return {
        "words_nearby": turn * ((nearby & ~held) @ words.shares),
        "before": threaded * match_before,
        "question_before": turn * match_before * (catalog["asks"][before] > 0),
        "substance": turn * substance,
        "only_asks": turn & (catalog["asks"][rows] == 2),
    }


def _standing(catalog: Catalog, rows: Rows, measured: Measures, weights: Weights) -> Floats:
    """Where notes, captures and turns of a thread stand against each other.

    Length and thread order rows of one sort well, but say nothing between sorts. So each sort is
    shifted until its best row stands at its best score without them. Beside deliberate memories,
    captures then lose a share that grows down their list: they bury no note that is as relevant.
    """
    deliberate = catalog["deliberate"][rows]
    full = weighted_sum(measured, weights.ranking)
    plain = own_scores(measured | {"bm25": measured["coverage"], "density": 0 * full}, weights)
    sorts = 2 * deliberate + (catalog["thread"][rows] != 0)
    shift = np.zeros(len(rows), np.float32)
    for sort in set(sorts.tolist()):
        members = sorts == sort
        shift[members] = plain[members].max() - full[members].max()
    if deliberate.any() and len(captures := np.flatnonzero(~deliberate)):
        levelled = (full + shift)[captures]
        fading = np.exp(-np.arange(len(captures)) / _CROWD)
        lost = _LATER_ONES_LOSE - (_LATER_ONES_LOSE - _FIRST_CAPTURE_LOSES) * fading
        shift[captures[np.argsort(-levelled, kind="stable")]] -= lost * max(levelled.max(), 0)
        # The form of a note may cost it more than that share, so the promise is also kept outright.
        totals = full + shift
        if (equals := deliberate & (plain >= _AS_RELEVANT * levelled.max())).any():
            shift[captures] -= max(totals[captures].max() + _MARGIN - totals[equals].min(), 0)
    return shift
