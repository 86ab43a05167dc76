"""Which pieces of a hit hold the answer.

A piece's chance is that of its hit among the hits, times its own among the pieces of that hit.
`benchmarks.fit_passages` fits the weights.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from buffer.api.reading import Passage
from engram.index.pieces import Piece
from engram.index.vectors import Floats

WEIGHTS = {
    "meaning": 6.0,
    "words": 3.0,
    "before": 1.5,
    "after": 1.0,
}
SHARPNESS = 8.0  # how fast a hit's chance falls with its score
_MOST, _LEAST_SHARE = 8, 0.02
_MEANING_OF_WORDS = 0.5  # stands in for the cosine of a piece that is not embedded


@dataclass(slots=True)
class Matched:
    """The pieces of one memory against a query."""

    pieces: list[Piece]
    meaning: Floats
    words: Floats  # the share of the query's words, by weight, that each holds


def matched(pieces: list[Piece], cosines: dict[int, float], needles: dict[str, float]) -> Matched:
    """`cosines` is by place. `needles` are the beginnings of words, with their weights."""
    text = "\n".join(piece.text for piece in pieces)
    ends = list(accumulate(len(piece.text) + 1 for piece in pieces))
    lowered = text.replace("İ", "I").lower()  # the one letter that would grow
    words = [0.0] * len(pieces)
    for needle, weight in needles.items():
        for place in _holding(text, lowered, ends, needle):
            words[place] += weight
    meaning = [cosines.get(place, _MEANING_OF_WORDS * held) for place, held in enumerate(words)]
    return Matched(pieces, np.array(meaning, np.float32), np.array(words, np.float32))


def _holding(text: str, lowered: str, ends: list[int], needle: str) -> Iterator[int]:
    """The pieces in which a word, or a hump of an identifier, begins with `needle`."""
    at, spaced = lowered.find(needle), needle[0].isascii() and needle[0].isalnum()
    while at >= 0:
        if spaced and at and text[at - 1].isalpha() and not text[at].isupper():
            at = lowered.find(needle, at + 1)
        else:
            yield (place := bisect_right(ends, at))
            at = lowered.find(needle, ends[place])


def features(match: Matched) -> dict[str, Floats]:
    relevance = match.meaning + 0.5 * match.words
    said = np.array([piece.start is not None for piece in match.pieces])
    together = said[1:] & said[:-1]
    return {
        "meaning": match.meaning,
        "words": match.words,
        "before": np.append(np.float32(0), relevance[:-1] * together),
        "after": np.append(relevance[1:] * together, np.float32(0)),
    }


def passages_of(matches: Sequence[Matched], scores: Sequence[float]) -> list[list[Passage]]:
    """For each hit, its likely pieces, the best first."""
    chances = _softmax(SHARPNESS * np.array(scores, np.float32))
    return [_likely(*each) for each in zip(matches, chances.tolist(), strict=True)]


def _likely(match: Matched, chance: float) -> list[Passage]:
    shares = [1.0] * len(match.pieces)
    if len(shares) > 1:
        found = features(match)
        shares = _softmax(np.sum([WEIGHTS[name] * found[name] for name in found], 0)).tolist()
    ranked = sorted(zip(shares, match.pieces, strict=True), key=lambda each: -each[0])[:_MOST]
    return [
        Passage(part=part, text=text, start=start, score=round(chance * share, 5))
        for share, (part, text, start) in ranked
        if share >= _LEAST_SHARE * ranked[0][0]
    ]


def _softmax(values: Floats) -> Floats:
    raised = np.exp(values - values.max(initial=-np.inf))
    return np.asarray(raised / raised.sum(), np.float32)
