"""The score of a shortlisted row, as a sum of signals that `--explain` can show.

Weights are in units of cosine. They were fitted together on conversations, shell commands and
documentation, and are the same for all data.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from buffer.caller import CONFIRMED
from engram.index.vectors import Floats
from engram.recall.by_words import WordScores
from engram.recall.catalog import Catalog, Mask, Rows
from engram.recall.named import Named

WORDS = 0.5
NAMED = {"agent": 0.18, "date": 0.5, "kind": 0.15}
OPENING, TYPICAL, MOST_FOR_ATYPICAL = 0.3, -0.5, 0.05
_DENSITY = 0.6
_IDENTIFIER = 0.25
_AFTER_A_QUESTION, _TWO_BEFORE, _ONE_AFTER, _WORDS_NEARBY = 0.32, 0.11, 0.04, 0.39
_SUBSTANCE, _OPENS_THREAD, _ONLY_ASKS = 0.17, 0.085, -0.05
_FEEDBACK, _CONFIRMED, _RECENCY = 0.1, 0.03, 0.02
_RECENCY_SECONDS = 30 * 86_400
_CAPTURED_SHARE = 0.78
_AS_RELEVANT, _MARGIN = 1.45, 0.02  # of 2, for as many words and as close a meaning
_CROWDING, _CROWD = 0.35, 4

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

    def of_neighbours(self, rows: Rows) -> Floats:
        relevance = self.meaning[rows] - self.usual_meaning + WORDS * self.words.score[rows]
        return np.asarray(np.maximum(relevance, 0) * self.mask[rows], np.float32)


def signals(matches: Matches, rows: Rows, of_meaning: Signals) -> Signals:
    catalog, words = matches.catalog, matches.words
    held = words.held(rows)
    at = catalog["at"][rows]
    found = {
        "meaning": matches.meaning[rows],
        **of_meaning,
        "words": WORDS * words.score[rows],
        "identifier": _IDENTIFIER * words.holds_identifier(held),
        **{each.signal: NAMED[each.signal] * each.fit(catalog, rows) for each in matches.named},
        "feedback": _FEEDBACK * catalog["feedback"][rows],
        "confirmed": _CONFIRMED * catalog.is_in("trust", [CONFIRMED], rows),
        "recency": _RECENCY * np.exp((at - at.max()) / _RECENCY_SECONDS),
    }
    # A short text that is mostly the query beats a long one that mentions it.
    brevity = 1 / (catalog["length"][rows] / 8 + 2)
    density = _DENSITY * brevity * (held @ words.weights) / words.weights.max()
    plain = total(found) + WORDS * (held @ words.weights - words.score[rows])
    found |= {"density": np.minimum(density, _DENSITY), "thread": _in_thread(matches, rows)}
    found["standing"] = _levelling(catalog, rows, total(found), plain)
    found["standing"] += _deference(catalog["deliberate"][rows], found, held.sum(axis=1))
    return {name: np.asarray(values, np.float32) for name, values in found.items()}


def total(found: Signals) -> Floats:
    return np.asarray(np.sum(list(found.values()), axis=0))


def crowding(deliberate: Mask, totals: Floats) -> Floats:
    """Each further capture counts for less, so that a crowd of them leaves room for a note."""
    penalty = np.zeros(len(totals), np.float32)
    captures = np.flatnonzero(~deliberate)
    if 0 < len(captures) < len(totals):
        ranked = captures[np.argsort(-totals[captures], kind="stable")]
        share = _CROWDING * np.expm1(-np.arange(len(ranked)) / _CROWD)
        penalty[ranked] = share * max(totals[ranked[0]], 0)
    return penalty


def _in_thread(matches: Matches, rows: Rows) -> Floats:
    catalog, words = matches.catalog, matches.words
    threaded = catalog["thread"][rows] != 0
    if not threaded.any():
        return np.zeros(len(rows), np.float32)
    before, after = catalog["previous"][rows], catalog["next"][rows]
    two_before, two_after = catalog["previous"][before], catalog["next"][after]
    nearby = words.held(before, after, two_before, two_after) & ~words.held(rows)
    lengths = catalog["length"][rows]
    context = (
        _AFTER_A_QUESTION * matches.of_neighbours(before) * (catalog["asks"][before] > 0)
        + _TWO_BEFORE * matches.of_neighbours(two_before)
        + _ONE_AFTER * matches.of_neighbours(after)
        + _WORDS_NEARBY * (nearby @ words.weights)
        + _SUBSTANCE * np.clip(np.log(lengths / np.median(lengths[threaded])), -1.5, 0.75)
        + _OPENS_THREAD * (before == 0)
        + _ONLY_ASKS * (catalog["asks"][rows] == 2)
    )
    return np.asarray(context * threaded, np.float32)


def _levelling(catalog: Catalog, rows: Rows, full: Floats, plain: Floats) -> Floats:
    """Length and thread order rows of one sort well, but say nothing between sorts.

    So each sort is shifted until its best row stands at its best plain relevance, and captures at
    a share of that: they never bury a deliberate memory that is as relevant.
    """
    deliberate = catalog["deliberate"][rows]
    sorts = 2 * deliberate + (catalog["thread"][rows] != 0)
    shift = np.zeros(len(rows), np.float32)
    for sort in set(sorts.tolist()):
        members = sorts == sort
        share = 1 if sort >= 2 else _CAPTURED_SHARE
        shift[members] = share * plain[members].max() - full[members].max()
    return shift


def _deference(deliberate: Mask, found: Signals, words_held: Rows) -> Floats:
    """Captures stay behind a deliberate memory that matches about as well as the best of them.

    Words count alike here: those that a crowd of captures shares have lost their weight.
    """
    totals, meaning = total(found), np.maximum(found["meaning"], 1e-3)
    best = np.where(deliberate, -np.inf, totals).argmax()
    likeness = np.minimum(words_held / max(words_held[best], 1), 1) + meaning / meaning[best]
    equals = deliberate & (likeness >= _AS_RELEVANT)
    lead = totals[best] + _MARGIN - totals[equals].max() if equals.any() else 0
    return np.asarray(-max(lead, 0) * ~deliberate, np.float32)
