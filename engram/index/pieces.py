"""A memory cut into the pieces that are embedded, matched and shown.

Cuts depend only on what comes before them, so a text that grows keeps its earlier pieces.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from buffer.api.reading import Part, Passage
from buffer.exchange import turns
from buffer.records import Data, Document
from engram.index import words

LONGEST = 400
_LONGEST_SAID = 240  # a turn changes its subject sooner than a note does
_BESIDE_AN_ERROR = 150
_SHORT_TEXT = 500  # about what the model reads at once
_GAPS = ("\n\n", "\n", ". ", "。", "; ", ", ", " ")
_NEXT_STEPS = 4
_LOOKS_AROUND = re.compile(
    r"(?:cd \S+ *(?:&&|;) *)?"
    r"(?:cat|ls|nl|pwd|head|tail|wc|rg|grep|find|sed -n|git (?:status|diff|log|show))\b"
)


class Piece(NamedTuple):
    part: Part
    text: str
    start: int | None = None  # in the memory's text, if it is from there
    place: int = 0  # among the pieces of its turn

    @property
    def worth_embedding(self) -> bool:
        """Most of an agent's commands only look at files. Their words still find them."""
        return not (self.part == "command" and _LOOKS_AROUND.match(self.text))


def pieces_of(memory: Document) -> list[Piece]:
    text = memory["text"]
    if memory["kind"] != "exchange":
        return list(_cut("text", text, 0, len(text)))
    said = [piece for who, start, end in turns(text) for piece in _cut(who, text, start, end)]
    return [*said, *_done(memory["data"])] or [Piece("text", text[:LONGEST], 0)]


def gist_of(memory: Document) -> list[Passage]:
    """For a hit that no words found: how it begins, and how its last turn does."""
    openings = [each for each in pieces_of(memory) if each.start is not None and not each.place]
    return [
        Passage(part=each.part, text=each.text, start=each.start, score=0.0)
        for each in dict.fromkeys(openings[:1] + openings[-1:])
    ]


def embedded_in_pieces(memory: Document) -> bool:
    """Other texts are embedded whole, in the model's own windows."""
    return memory["kind"] == "exchange" and len(words.searchable_text(memory)) > _SHORT_TEXT


def _cut(part: Part, text: str, start: int, end: int) -> Iterator[Piece]:
    longest, place = LONGEST if part == "text" else _LONGEST_SAID, 0
    while start < end:
        stop = min(end, start + longest)
        for gap in _GAPS if stop < end else ():
            if (at := text.rfind(gap, start + longest * 3 // 8, stop)) > 0:
                stop = at + len(gap)
                break
        if said := text[start:stop].strip():
            yield Piece(part, said, text.index(said[0], start), place)
            place += 1
        start = stop


def _done(data: Data) -> Iterator[Piece]:
    """Anyone may save an exchange, so its data may have any shape."""
    told = set()
    for failure in _listed(data.get("failures")):
        if isinstance(failure, dict) and (error := str(failure.get("error") or "")):
            told.add(error)
            command = str(failure.get("command") or "")[:_BESIDE_AN_ERROR]
            then = "; ".join(map(str, _listed(failure.get("then"))[:_NEXT_STEPS]))[
                :_BESIDE_AN_ERROR
            ]
            lines = [error[:LONGEST], command and f"from: {command}", then and f"then: {then}"]
            yield Piece("failure", "\n".join(filter(None, lines)))
    for error in map(str, _listed(data.get("errors"))):
        if error.strip() and not any(error in each for each in told):
            yield Piece("failure", error[:LONGEST])
    for command in map(str, _listed(data.get("commands"))):
        if command.strip():
            yield Piece("command", command[:LONGEST])


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [value] if value else []
