"""The reply to a search: the likeliest passages of all its hits, in about 4 KB."""

from __future__ import annotations

import re

import orjson

from buffer.api.reading import Answer, Hit, Passage
from buffer.excerpts import woven
from engram.mcp.replies import MAX_REPLY_BYTES, abridged

USUAL_BYTES = 4096
_LEFT_OUT_BYTES = len(',"left_out":100')
_WHOLE_NOTE, _NEAREST, _DATA = 700, 120, 300
_FILES = 2
_FIELDS, _GAP = 260, 60
_HITS_WITH_FILES = 2
# Blank lines, tables' padding, bold marks, and where a link to a local file leads.
_LAYOUT = re.compile(r"(?<=\n)\n+|(?<=\S ) +(?=\|)|(?<=---)-+(?=:? ?\|)")
_MARKED = re.compile(r"\[([^\]\n]+)\]\(/[^)\n]*\)|(?<![\w/*])\*\*(\w[^*\n]*)\*\*(?![\w/*])")


def search_reply(answer: Answer, *, every_hit: bool) -> str:
    """With `every_hit`, as many hits as the largest reply holds come before any second passage."""
    reply: dict[str, object] = {"verdict": answer["verdict"], "advice": answer["advice"]}
    if cures := answer.get("cures"):
        reply["cures"] = [{name: each for name, each in cure.items() if each} for cure in cures]
    if answer["verdict"] == "none":
        hits = _lightened(answer["hits"][:1])
        nearest = [_shown(hit, hit["passages"][:1], _NEAREST) for hit in hits]
        return orjson.dumps(reply | {"hits": nearest}).decode()
    hits = _lightened([hit for hit in answer["hits"] if hit["match"] != "none"])
    packing = _Packing(hits, len(orjson.dumps(reply | {"hits": []})) + _LEFT_OUT_BYTES)
    for number, hit in enumerate(hits if every_hit else hits[:1]):
        packing.add(number, hit["passages"][:1], MAX_REPLY_BYTES)
    offers = [(each, number) for number, hit in enumerate(hits) for each in hit["passages"]]
    while offers:
        passage, number = offers.pop(
            max(range(len(offers)), key=lambda n: packing.worth(*offers[n]))
        )
        packing.add(number, [passage], USUAL_BYTES)
    reply["hits"] = [packing.shown[number] for number in sorted(packing.shown)]
    if left_out := len(hits) - len(packing.shown):
        reply["left_out"] = left_out
    return orjson.dumps(reply).decode()


def _lightened(hits: list[Hit]) -> list[Hit]:
    """Exchanges without what `show` has, which is mostly lists of commands."""
    lighter = [hit.copy() for hit in hits]
    for number, hit in enumerate(lighter):
        if hit["kind"] == "exchange":
            files = hit["data"].get("files") if number < _HITS_WITH_FILES else None
            hit["data"] = {"files": files[:_FILES]} if isinstance(files, list) else {}
            hit["key"] = None
    return lighter


class _Packing:
    def __init__(self, hits: list[Hit], used: int) -> None:
        self._hits = hits
        self._used = used
        self._chosen: list[list[Passage]] = [[] for _ in hits]
        self._sizes = [0] * len(hits)
        self._said: set[str] = set()
        self.shown: dict[int, dict[str, object]] = {}

    def worth(self, passage: Passage, number: int) -> float:
        """Its chance for each byte. The first passage of a hit pays for the hit's fields."""
        return passage["score"] / (
            len(passage["text"]) + (_GAP if number in self.shown else _FIELDS)
        )

    def add(self, number: int, passages: list[Passage], most_bytes: int) -> None:
        """If there is room. A resumed conversation repeats itself, and is quoted once."""
        texts = {each["text"] for each in passages}
        hit, chosen = self._hits[number], self._chosen[number] + passages
        if texts & self._said and (number in self.shown or hit["kind"] == "exchange"):
            return
        if self._used + sum(map(len, texts)) // 2 > most_bytes:  # saves weaving what cannot fit
            return
        shown = _shown(hit, chosen)
        size = len(orjson.dumps(shown)) + 1
        if (used := self._used - self._sizes[number] + size) <= most_bytes:
            self._used, self._sizes[number] = used, size
            self._chosen[number], self.shown[number] = chosen, shown
            self._said |= texts


def _shown(hit: Hit, passages: list[Passage], room: int | None = None) -> dict[str, object]:
    brief = hit.copy()
    if hit["kind"] == "exchange":
        said = woven(hit, [each for each in passages if each["start"] is not None])
        plain = _MARKED.sub(r"\1\2", _LAYOUT.sub("", said))
        brief["text"] = woven(hit, passages).replace(said, plain)
    elif len(hit["text"]) > (room or _WHOLE_NOTE):
        brief["text"] = woven(hit, passages)
    if room:
        brief["data"] = {}
        return abridged(brief, room)
    return abridged(brief, _DATA) | {"text": brief["text"]}
