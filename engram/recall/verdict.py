"""Whether a hit answers the question. Ranks cannot say: something always comes first.

On the store's own topics everything is near, so what tells is a hit that stands out from the next.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from buffer.api.reading import Verdict
from engram.index.vectors import Floats
from engram.recall.catalog import Mask, Rows
from engram.recall.ranking import Matches
from engram.recall.weights import Measures, Weights, weighted_sum

NONE, WEAK, STRONG = range(3)
LABELS: tuple[Verdict, ...] = ("none", "weak", "strong")

_RUNNERS_UP = 4
_MANY, _ENOUGH_FOR_RARITY = 400, 20
_SHORTEST, _LONGEST = 60, 500  # characters: a sentence, and a passage
_CLOSE_BEHIND = 0.55  # of the score
_SOME_WORDS, _NEARLY_ALL_WORDS = 0.25, 0.8

Grades = NDArray[np.intp]


def evidence(matches: Matches, rows: Rows, cosines: Floats, scores: Floats, held: Mask) -> Measures:
    """Each row is measured among its own sort, so no crowd of captures changes a note's grade."""
    catalog, deliberate = matches.catalog, matches.catalog["deliberate"]
    lengths = np.log(np.clip(catalog["length"][rows], _SHORTEST, _LONGEST) / _LONGEST)
    closest, margin, length, count = np.zeros((4, len(rows)), np.float32)
    for sort in set(deliberate[rows].tolist()):
        members = np.flatnonzero(deliberate[rows] == sort)
        leaders = members[np.argsort(-scores[members])[: 1 + _RUNNERS_UP]]
        closest[members] = cosines[members].max() - (scores[leaders[0]] - scores[members])
        margin[members] = scores[members] - scores[leaders[1:]].sum() / _RUNNERS_UP
        length[members] = lengths[leaders].mean()
        count[members] = np.count_nonzero(matches.mask & (deliberate == sort))
    size = np.minimum(np.log(count) / np.float32(np.log(_MANY)), 1) ** 2
    return {
        "closest": closest,
        "score": scores,
        "margin": margin,
        "lacks_identifier": (~held[:, matches.words.spelled]).any(axis=1).astype(np.float32),
        # The best of many comes near by chance. A few terse notes stay far even when they answer.
        "size": size,
        "terse": length * (size - 1),
        # Commits and exchanges keep returning to the same subjects.
        "history": (~deliberate[rows] & ~catalog.is_in("kind", ["command"], rows)).astype(
            np.float32
        ),
        "constant": np.ones_like(scores),
    }


def names_it(matches: Matches, rows: Rows, held: Mask) -> Mask:
    """Notes with every word of the question, of which one is rare. No model knows every name."""
    rare = matches.words.rare.any() and np.count_nonzero(matches.mask) >= _ENOUGH_FOR_RARITY
    return np.asarray(held.all(axis=1) & matches.catalog["deliberate"][rows] & rare)


def grades(
    measured: Measures,
    weights: Weights,
    *,
    understood: Mask,
    coverage: Floats,
    identifier: Mask,
    named: Mask,
) -> Grades:
    """Rows that the model has not `understood` go by their share of the question's words."""
    weak, strong = (weighted_sum(measured, each) > 0 for each in (weights.weak, weights.strong))
    nearly_all = coverage >= _NEARLY_ALL_WORDS
    weak = np.where(understood, weak, coverage >= _SOME_WORDS) | identifier | nearly_all
    strong = np.where(understood, strong, nearly_all) | (identifier & nearly_all) | named
    return np.where(strong, STRONG, weak * WEAK)


def with_close_followers(graded: Grades, scores: Floats) -> Grades:
    """The weights judge whether there is an answer. If there may be, it need not come first."""
    if not graded.any():
        return graded
    close = scores >= _CLOSE_BEHIND * scores[graded > NONE].max()
    return np.where(close & (graded == NONE), WEAK, graded)
