"""Memories that say nearly the same as another, or speak of the same thing differently.

A small model cannot tell agreement from contradiction. It can tell the subject, and the words tell
whether anything differs.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

import numpy as np

from buffer.api.filters import Filters
from buffer.api.reading import Related
from buffer.errors import Unavailable
from buffer.kinds import DELIBERATE_KINDS
from buffer.records import Memory
from engram.recall.catalog import Rows
from engram.recall.lookups import position_of
from engram.recall.newer import marked, open_changes
from engram.recall.selection import Selection
from engram.recall.shortlist import best

if TYPE_CHECKING:
    from engram.recall.reader import Reader

_ALIKE, _COVERAGE = 0.72, 0.25
_WORDS_ALONE = 0.6
_READ_CHARACTERS = 500
_NEGATIONS = frozenset(("no", "not", "never", "t", "without", "stop"))


def similar_memories(reader: Reader, memory: Memory, limit: int) -> list[Related]:
    """Those that it may replace come first, and are marked."""
    everything = Selection(Filters(), reader.projects)
    _, pairs = open_changes(reader, everything, memory["id"], limit)
    older = [pair["older"] for pair in pairs if pair["newer"]["id"] == memory["id"]]
    found = {each["id"]: cast(Related, {**each, "relation": "may conflict"}) for each in older}
    for each in _alike(reader, memory, limit):
        found.setdefault(each["id"], each)
    return marked(reader, list(found.values())[:limit], everything)


def _alike(reader: Reader, memory: Memory, limit: int) -> list[Related]:
    searcher, text = reader.searcher, memory["text"][:_READ_CHARACTERS]
    if not (own := position_of(reader, memory["id"])):
        return []
    filters = Selection(Filters(kind=DELIBERATE_KINDS), reader.projects)
    refs = reader.projects.of(own.project).stored_refs if own.project else []
    filters.scopes = [[("project", "in", ["", *refs])], [("kind", "in", ["preference"])]]
    mask = searcher.catalog.masks(filters)[1]
    mask[own.seq] = False
    scope = np.flatnonzero(mask)
    if not len(scope):
        return []
    words = searcher.words.score(text, mask, scope)
    cosines = np.zeros_like(words.score)
    embedded = np.zeros_like(mask)
    if meaning := searcher.meaning:
        try:
            cosines = meaning.approximate(meaning.vector_of(own.seq, text), scope)
            embedded = meaning.embedded
        except Unavailable:  # its server is away, which status reports, and the words still tell
            pass
    rows: Rows = scope[best(cosines[scope] + _COVERAGE * words.score[scope], 2 * limit)]
    coverage = words.held(rows).mean(axis=1)
    by_both = cosines[rows] + _COVERAGE * coverage >= _ALIKE
    alike = np.where(embedded[rows], by_both, coverage >= _WORDS_ALONE)
    found = reader.memories(rows[alike][:limit].tolist()).values()
    return [{**other, "relation": _relation(reader, memory, other)} for other in found]


def _relation(reader: Reader, one: Memory, other: Memory) -> str:
    terms = reader.searcher.words.terms

    def claim(text: str) -> set[str]:
        return {*terms.of_query(text), *_NEGATIONS.intersection(terms.stems(text))}

    return "repeat" if claim(one["text"]) == claim(other["text"]) else "may conflict"
