"""Which pieces of the hits hold the answer, and so which exchanges are the best hits.

Exchanges are long and speak of many things, so they trade places among themselves by their pieces.
Other hits keep theirs. `benchmarks.passages` fits the weights.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from buffer.api.reading import Passage
from buffer.exchange import LABELS
from buffer.records import Memory
from engram.index.pieces import LONGEST, pieces_of
from engram.index.vectors import Floats
from engram.recall.catalog import Catalog, Rows
from engram.recall.piece_measures import Asked, Pool, measures

if TYPE_CHECKING:
    from engram.recall.reader import Reader
    from engram.recall.search import Ranked, Searcher

_CANDIDATES, _POOL = 40, 24  # hits that are ranked, and exchanges whose pieces are looked at
_OF_FORM = frozenset(("thread", "density", "standing"))
WEIGHTS = {
    "hit": 3.46,
    "thread": 7.44,
    "follows_hit": 0.95,
    "agreement": 1.58,
    "words": 2.72,
    "before": 1.73,
    "after": 1.83,
    "reasons": 1.38,
    "length": 0.65,
    "late_in_turn": -1.0,
    "last_turn": 1.71,
    "asked_of_person": 6.28,
    "asked_of_command": 3.8,
}
_SHARPNESS = 8.0  # how fast a hit's chance falls with its score
_PLAIN_SHARPNESS, _PLAIN_ODDS = 25.0, 0.25
_LEAST_LOGIT = 60
_MOST, _LEAST_SHARE = 10, 0.02


def candidates(catalog: Catalog, limit: int) -> int:
    """How many hits to rank, so that `limit` can be chosen."""
    long = catalog.is_in("kind", ["exchange"]) & (catalog["length"] > LONGEST * 2)
    return max(limit, _CANDIDATES) if long.any() else limit


def with_passages(reader: Reader, ranked: list[Ranked], asked: Asked, limit: int) -> list[Ranked]:
    """The best `limit` hits. A passage's score is its hit's chance times its share of that hit."""
    if not ranked:
        return []
    ranked = _worth_reading(reader.searcher.catalog, ranked, limit)
    memories = list(reader.memories([each.row for each in ranked]).values())
    pool = _pool(reader.searcher, ranked, memories, asked.vector)
    found, plainly = measures(pool, asked)
    odds = _shares(_PLAIN_SHARPNESS * plainly)
    if trading := [place for place, memory in enumerate(memories) if _is_in_turns(memory)]:
        # The weights suit questions, which avoid the words of their answers. People also search
        # for the very thing that was said.
        theirs = np.isin(pool.owners, trading)
        logits = np.sum([weight * found[name][theirs] for name, weight in WEIGHTS.items()], axis=0)
        odds[theirs] = _shares(logits) + _PLAIN_ODDS * _shares(_PLAIN_SHARPNESS * plainly[theirs])
    totals = np.bincount(pool.owners, odds)
    standings = [each.score for each in ranked]
    chances = np.exp(_SHARPNESS * (np.array(standings) - standings[0]))
    order = np.arange(len(ranked))
    if trading:
        chances[trading] = chances[trading].sum() * totals[trading] / totals[trading].sum()
        bests = np.zeros(len(ranked))
        np.maximum.at(bests, pool.owners, odds)
        order[trading] = sorted(trading, key=lambda place: -bests[place])
    scores = odds / totals[pool.owners] * chances[pool.owners] / chances.sum()
    for place, standing in zip(order[:limit].tolist(), standings, strict=False):
        hit = ranked[place]
        hit.signals["passage"], hit.score = round(standing - hit.score, 3), standing
        hit.passages = _likely(pool, scores, np.flatnonzero(pool.owners == place))
    return [ranked[place] for place in order[:limit]]


def _shares(logits: Floats) -> Floats:
    odds = np.exp(np.maximum(logits - logits.max(), -_LEAST_LOGIT))
    return np.asarray(odds / odds.sum())


def _relevance(hit: Ranked) -> float:
    return sum(value for name, value in hit.signals.items() if name not in _OF_FORM)


def _worth_reading(catalog: Catalog, ranked: list[Ranked], limit: int) -> list[Ranked]:
    """The best hits, and the exchanges that may take the place of one of them."""
    rows = np.array([each.row for each in ranked])
    exchanges = np.flatnonzero(catalog.is_in("kind", ["exchange"], rows)).tolist()
    if not exchanges or exchanges[0] >= limit:
        return ranked[:limit]
    likely = sorted(exchanges, key=lambda place: -_relevance(ranked[place]))[:_POOL]
    return [each for place, each in enumerate(ranked) if place < limit or place in likely]


def _pool(
    searcher: Searcher, ranked: list[Ranked], memories: Sequence[Memory], vector: Floats | None
) -> Pool:
    rows, catalog = np.array([each.row for each in ranked]), searcher.catalog
    pieces = [pieces_of(memory) for memory in memories]
    counts = list(map(len, pieces))
    vectors, cosines = np.zeros((sum(counts), 1), np.float32), np.zeros(sum(counts), np.float32)
    if searcher.meaning and vector is not None:
        vectors, cosines = searcher.meaning.of_each_piece(vector, rows, counts)
    positions = {row: position for position, row in enumerate(rows.tolist())}
    return Pool(
        np.array(list(map(_relevance, ranked)), np.float32),
        catalog["thread"][rows],
        np.array([positions.get(row, -1) for row in catalog["previous"][rows].tolist()]),
        [piece for each in pieces for piece in each],
        np.repeat(np.arange(len(rows)), counts),
        vectors,
        cosines,
    )


def _is_in_turns(memory: Memory) -> bool:
    return memory["kind"] == "exchange" and memory["text"].startswith(tuple(LABELS.values()))


def _likely(pool: Pool, scores: Floats, own: Rows) -> list[Passage]:
    own = own[np.argsort(-scores[own], kind="stable")[:_MOST]]
    ranked = list(zip(own.tolist(), scores[own].tolist(), strict=True))
    return [
        Passage(part=piece.part, text=piece.text, start=piece.start, score=round(score, 6))
        for place, score in ranked
        if score >= _LEAST_SHARE * ranked[0][1] and (piece := pool.pieces[place])
    ]
