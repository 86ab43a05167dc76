"""Whether a hit is about the question at all. Ranks cannot say: something always comes first."""

from __future__ import annotations

import numpy as np

from buffer.api.reading import Verdict
from engram.index.vectors import Floats
from engram.recall.catalog import Mask, Rows

NONE = 0
LABELS: tuple[Verdict, ...] = ("none", "weak", "strong")

_COVERAGE, _UNKNOWN_WORDS = 0.2, 0.1
# The best of many unrelated texts looks better than the best of a few, so the thresholds rise with
# their number, from the first figure to the second.
_WEAK_FROM, _STRONG_FROM = (0.21, 0.42), (0.5, 0.62)
_MANY = 400
_WORDS_WEAK, _WORDS_ALONE_WEAK, _WORDS_ALONE_STRONG = 0.6, 0.25, 0.8


def grades(
    cosines: Floats,
    embedded: Mask,
    coverage: Floats,
    identifier: Mask,
    *,
    unknown: float,
    candidates: Rows,
) -> list[int]:
    """`unknown` is the share of the question's words that nothing in the scope holds.

    `candidates` counts, for each row, the memories of its own sort: deliberate or captured.
    """
    size = np.minimum(np.log(candidates) / np.log(_MANY), 1) ** 2
    weak_from, strong_from = (low + size * (high - low) for low, high in (_WEAK_FROM, _STRONG_FROM))
    evidence = cosines + _COVERAGE * coverage - _UNKNOWN_WORDS * unknown * size
    by_both = (evidence >= weak_from).astype(int) + (evidence >= strong_from)
    by_words = (coverage >= _WORDS_ALONE_WEAK).astype(int) + (coverage >= _WORDS_ALONE_STRONG)
    literal = (identifier | (coverage >= _WORDS_WEAK)).astype(int)
    literal += identifier & (coverage >= _WORDS_ALONE_STRONG)
    graded: list[int] = np.maximum(np.where(embedded, by_both, by_words), literal).tolist()
    return graded
