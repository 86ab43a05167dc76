"""The checks that a model's output must pass: its form, and its grounding in the source."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import orjson

from engram.features.distil.prompt import KIND_OF_TYPE, LONGEST_NOTE, MOST_NOTES
from engram.index.words import spaced

SCHEMA, GROUNDING, REPEAT = REASONS = ("schema", "grounding", "repeat")

_WORD = re.compile(r"\w+(?:[./:\-]\w+)*")
_EXACT = re.compile(r"[\d_./:]")  # numbers, paths and identifiers allow no paraphrase
_QUESTION = re.compile(r"\?(?:\s|$)|[？؟]")
_WRAPPING = re.compile(r"\A\s*(?:<think>.*?</think>\s*)?(?:```(?:json)?)?|```\s*\Z", re.DOTALL)
_STEM_LETTERS = 4
_SHORT_WORD = 3  # up to here, words in Latin letters are mostly grammar
_FEWEST_TERMS = 3
_LEAST_GROUNDED_SHARE = 0.75


@dataclass(frozen=True, slots=True)
class Note:
    type: str
    text: str
    sources: list[int]  # positions among the exchanges


def breaks_off(output: str) -> bool:
    """Not every server says that it cut a reply."""
    answer = _WRAPPING.sub("", output).strip()
    return not answer or (answer.startswith(("{", "<think>")) and not _closes(answer))


def _closes(answer: str) -> bool:
    try:
        json.JSONDecoder().raw_decode(answer)
    except (ValueError, RecursionError):
        return False
    return True


def checked_notes(
    output: str, exchanges: Sequence[str], earlier: Iterable[str]
) -> tuple[list[Note], Counter[str]]:
    """The notes that pass, and how many were dropped for each reason."""
    try:
        given = orjson.loads(_WRAPPING.sub("", output))["notes"]
    except (orjson.JSONDecodeError, KeyError, TypeError):
        given = None
    if not isinstance(given, list):
        return [], Counter([SCHEMA])
    sources = [_terms(text, with_parts=True) for text in exchanges]
    said = {_wording(text) for text in earlier}
    notes: list[Note] = []
    dropped: Counter[str] = Counter()
    for each in given:
        if len(notes) == MOST_NOTES or not _well_formed(each):
            dropped[SCHEMA] += 1
        elif not (support := _support(_terms(each["text"]), sources)):
            dropped[GROUNDING] += 1
        elif _wording(each["text"]) in said:
            dropped[REPEAT] += 1
        else:
            said.add(_wording(each["text"]))
            notes.append(Note(each["type"], each["text"].strip(), support))
    return notes, dropped


def _well_formed(note: object) -> bool:
    match note:
        case {"type": str(note_type), "text": str(text)}:
            echoes_the_request = note_type != "open_question" and _QUESTION.search(text)
            return (
                note_type in KIND_OF_TYPE and len(text) <= LONGEST_NOTE and not echoes_the_request
            )
    return False


def _wording(text: str) -> str:
    return " ".join(_WORD.findall(text.casefold()))


def _terms(text: str, *, with_parts: bool = False) -> set[str]:
    """A note in another language than its source shares few of these with it."""
    words = _WORD.findall(spaced(text, for_query=not with_parts).casefold())
    if with_parts:  # `host:5433` grounds `5433`, and `src/app.py` grounds `app.py`
        words += [part for word in words for part in re.split("[/:-]", word)]
    return {
        word if _EXACT.search(word) else word[:_STEM_LETTERS]
        for word in words
        if len(word) > _SHORT_WORD or _EXACT.search(word) or not word.isascii()
    }


def _support(terms: set[str], sources: list[set[str]]) -> list[int]:
    """The exchanges that a note draws on: those that hold most of it, and those that add to it."""
    shared = [terms & source for source in sources]
    unsaid = terms.difference(*shared)
    if (
        len(terms) < _FEWEST_TERMS
        or len(unsaid) > (1 - _LEAST_GROUNDED_SHARE) * len(terms)
        or any(_EXACT.search(term) for term in unsaid)
    ):
        return []
    most = max(map(len, shared))
    explained = set[str]().union(*(each for each in shared if len(each) == most))
    return [at for at, each in enumerate(shared) if len(each) == most or each - explained]
