"""How a lesson is worded, and a chore."""

from __future__ import annotations

import re
from functools import lru_cache
from math import log

from engram.index.pieces import Piece
from engram.recall.corrections import puts_right
from engram.recall.question import Terms

# Words of everyday requests, which say nothing of their subject.
_ROUTINE = """
add make create write set configure generate build run rerun fix change update edit rename move
remove delete undo revert show print list find search count sort check look read open explain tell
give use try keep start finish continue help need want please let get put go see take clean format
test commit push pull merge diff stage branch pr review lint code file folder directory repo
repository project function variable method class field struct line comment typo name script
package doc docs readme todo last new current next first small large largest one two three ten
everything thing way work now also per
"""
_WARNS = re.compile(
    r"\b(?:because|but|never|always|must|only|instead|otherwise|unless|without|would|not|cannot"
    r"|\w+n['’]t|break\w*|broke\w*|fail\w*|bug|wrong|problem|cause\w*|block\w*|conflict\w*|miss\w*"
    r"|avoid\w*|deliberately|intentional\w*|silently|regress\w*|leak\w*|risk\w*|actually)\b"
)

_SENTENCE_END = re.compile(r"[.:!?] +|\n+| — ")
_BEGINNING = re.compile(r"\b\w{4,5}")


@lru_cache(1)
def routine_stems(terms: Terms) -> frozenset[str]:
    return frozenset(terms.stems(_ROUTINE))


def measures(piece: Piece) -> dict[str, float]:
    corrects = piece.part == "correcting" or (piece.part == "person" and puts_right(piece.text))
    return {"warns": log(1 + len(_WARNS.findall(piece.text.lower()))), "corrects": corrects}


def gist(text: str, prompt: str, room: int) -> str:
    """The stretch that has most of the prompt's words, and of warning. It starts a sentence."""
    asked = set(_BEGINNING.findall(prompt.lower()))

    def worth(start: int) -> int:
        stretch = text[start : start + room].lower()
        return sum(word in stretch for word in asked) + len(_WARNS.findall(stretch))

    if len(text) <= room:
        return text
    start = max([0, *(end.end() for end in _SENTENCE_END.finditer(text))], key=worth)
    if start + room >= len(text):
        return f"… {text[start:]}"
    kept = text[start : start + room + 1].rsplit(" ", 1)[0]
    return f"… {kept} …" if start else f"{kept} …"
