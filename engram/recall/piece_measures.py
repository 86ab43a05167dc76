"""What speaks for each piece of some hits holding the answer to a query."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from engram.index.pieces import LONGEST, Piece
from engram.index.vectors import Floats
from engram.recall.catalog import Rows
from engram.recall.model import unit

_REASONS = "because", "cause", "since", "so ", "instead", "rather", "reason", "would", "but "
_ABOUT_ME = re.compile(r"\bI\b|\b(?:did|have|had) i\b")
_ABOUT_A_COMMAND = re.compile(r"\b(?:command|how (?:did|do|can|to))\b", re.IGNORECASE)
_LEAD = 10  # how fast a piece's say falls with its relevance


@dataclass(slots=True)
class Asked:
    query: str
    vector: Floats | None
    needles: dict[str, float]  # how its words begin, and their weights


@dataclass(slots=True)
class Pool:
    """Hits in order of rank, and all of their pieces."""

    scores: Floats  # for how well each as a whole matches, whatever its form
    threads: Rows  # 0 for none
    previous: Rows  # the position of the hit that came just before in its thread, or -1
    pieces: list[Piece]
    owners: Rows  # for each piece, the position of its hit
    vectors: Floats  # for each piece; zero where it has none
    cosines: Floats


@dataclass(slots=True)
class Matched:
    meaning: Floats
    words: Floats  # the weights of the needles that each piece holds, together


def matched(pieces: list[Piece], cosines: dict[int, float], needles: dict[str, float]) -> Matched:
    """The pieces of one memory. `cosines` is by place."""
    words, _ = _Finder([piece.text for piece in pieces]).weighed(needles)
    meaning = [cosines.get(place, held / 2) for place, held in enumerate(words.tolist())]
    return Matched(np.array(meaning, np.float32), words)


def measures(pool: Pool, asked: Asked) -> tuple[dict[str, Floats], Floats]:
    """Those that are weighted, and how plainly each piece says what the query says."""
    pieces, owners, query = pool.pieces, pool.owners, asked.query
    parts, texts, starts, places = zip(*pieces, strict=True)
    finder, part = _Finder(texts), np.array(parts)
    words, findable = finder.weighed(asked.needles)
    words /= findable or 1
    reasons = np.zeros(len(pieces), np.float32)
    reasons[[place for word in _REASONS for place in finder.holding(word)]] = 1
    meaning = np.where(pool.vectors.any(axis=1), pool.cosines, words / 2)
    relevance: Floats = meaning + words / np.float32(2)
    quoted = np.zeros(len(pieces), np.float32)
    quoted[list(finder.holding(query.lower().strip('"') or query))] = 1
    said, in_turn = np.array([start is not None for start in starts]), np.array(places)
    joined = said[1:] & (owners[1:] == owners[:-1])
    best_of_thread = np.where(pool.threads == pool.threads[:, np.newaxis], pool.scores, -np.inf)
    found = {
        "hit": pool.scores[owners],
        "thread": np.where(pool.threads, best_of_thread.max(axis=1), pool.scores)[owners],
        "follows_hit": np.where(pool.previous >= 0, pool.scores[pool.previous], 0)[owners],
        "agreement": _agreement(pool.vectors, relevance + pool.scores[owners]),
        "words": np.sqrt(words),
        "before": np.append(0, relevance[:-1] * joined),
        "after": np.append(relevance[1:] * joined, 0),
        "reasons": reasons,
        "length": np.log(np.array(list(map(len, texts))) / LONGEST),
        "late_in_turn": np.log1p(in_turn),
        "last_turn": _in_last_turn(owners, said, in_turn) & (part == "agent"),
        "asked_of_person": np.isin(part, ("person", "correcting")) * bool(_ABOUT_ME.search(query)),
        "asked_of_command": (part == "command") * bool(_ABOUT_A_COMMAND.search(query)),
    }
    plainly: Floats = meaning + (words + quoted) / np.float32(2)
    return {name: np.asarray(values, np.float32) for name, values in found.items()}, plainly


def _agreement(vectors: Floats, relevance: Floats) -> Floats:
    """An answer shares few words with its question, but is much like the pieces that do."""
    embedded = np.asarray(vectors.any(axis=1))
    if not embedded.any():
        return np.zeros(len(vectors), np.float32)
    distinct = unit(vectors - vectors[embedded].mean(axis=0)) * embedded[:, np.newaxis]
    return np.asarray(distinct @ unit(np.exp(_LEAD * (relevance - relevance.max())) @ distinct))


def _in_last_turn(owners: Rows, said: Rows, in_turn: Rows) -> Rows:
    turns = np.cumsum(said & (in_turn == 0))
    last = np.zeros(owners[-1] + 1, np.intp)
    last[owners] = turns  # of repeated positions, the last is kept
    return np.asarray(turns == last[owners])


class _Finder:
    """Plain searches of one long text, which are far quicker than cutting it into words."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._text = "\n".join(texts)
        self._lowered = self._text.replace("İ", "I").lower()  # the one letter that would grow
        self._ends = list(accumulate(len(text) + 1 for text in texts))

    def weighed(self, needles: dict[str, float]) -> tuple[Floats, float]:
        """The weight of the needles that each text holds, and of those that any does."""
        held, findable = np.zeros(len(self._ends), np.float32), 0.0
        for needle, weight in needles.items():
            if holders := list(self.holding(needle)):
                held[holders] += weight
                findable += weight
        return held, findable

    def holding(self, needle: str) -> Iterator[int]:
        """The texts in which a word, or a hump of an identifier, begins with `needle`."""
        text, find = self._text, self._lowered.find
        at, spaced = find(needle), needle[0].isascii() and needle[0].isalnum()
        while at >= 0:
            if spaced and at and text[at - 1].isalpha() and not text[at].isupper():
                at = find(needle, at + 1)
            else:
                yield (place := bisect_right(self._ends, at))
                at = find(needle, self._ends[place])
