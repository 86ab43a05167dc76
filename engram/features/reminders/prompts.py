"""The notes, and the passages of earlier conversations, that a prompt calls for."""

from __future__ import annotations

from typing import cast

from buffer.api.reminders import Reminders
from buffer.records import Memory
from engram.recall.file_changes import mark_changed_files
from engram.recall.framing import Excerpt, Quotable, mark_of
from engram.recall.lesson_wording import gist
from engram.recall.lessons import NOTES, TALK, Offer, Prompt
from engram.recall.newer import with_newer
from engram.recall.reader import Reader
from engram.recall.selection import Selection

TITLES = {NOTES: "Related to this prompt", TALK: "Said in earlier conversations"}
_LONGEST_PROMPT = 2000
_MOST_NOTES, _MOST_PASSAGES = 3, 5
_FURTHER_PASSAGE = 240  # characters; only the best is given whole
_SPEAKERS = {
    "person": "Person",
    "correcting": "Person, correcting",
    "agent": "Agent",
    "failure": "Failed",
}


def lessons(reader: Reader, request: Reminders, filters: Selection) -> dict[str, list[Quotable]]:
    """The same for the same prompt, so that a repeat does not bring up the next best."""
    prompt = Prompt(reader, text := request.prompt[:_LONGEST_PROMPT], filters, request.thread)
    noted = notes(prompt.lessons(NOTES))
    mark_changed_files(noted, request, reader)
    return {
        TITLES[NOTES]: list(with_newer(reader, noted, filters)) if noted else [],
        TITLES[TALK]: passages(prompt.lessons(TALK), text),
    }


def notes(offers: list[Offer]) -> list[Memory]:
    return list({note["id"]: note for note, _ in offers}.values())[:_MOST_NOTES]


def passages(offers: list[Offer], prompt: str) -> list[Quotable]:
    """A resumed conversation repeats itself, and is quoted once."""
    distinct: dict[str, Quotable] = {}
    for memory, piece in offers:
        if len(distinct) == _MOST_PASSAGES:
            break
        said = gist(piece.text, prompt, _FURTHER_PASSAGE) if distinct else piece.text
        text = f"{_SPEAKERS[piece.part]}: {said}"
        part = {"text": text, "data": {}, "quotes": [], "mark": mark_of(memory["id"], piece.text)}
        distinct.setdefault(piece.text, cast(Excerpt, {**memory, **part}))
    return list(distinct.values())
