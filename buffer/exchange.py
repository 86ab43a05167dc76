"""How an `exchange` holds a conversation: turns in its text, and what was done in its `data`."""

from __future__ import annotations

from typing import Literal, NamedTuple, TypedDict

Speaker = Literal["person", "correcting", "agent"]

# `correcting` is the person too: refusing a tool call, or typing while the agent worked.
LABELS: dict[Speaker, str] = {"person": "Q: ", "correcting": "Q (correcting): ", "agent": "A: "}
_BREAK = "\n\n"
_PART = "#part-"


class Turn(NamedTuple):
    """`text[start:end]` is what was said, without its label."""

    speaker: Speaker
    start: int
    end: int


class FailedCommand(TypedDict):
    command: str
    error: str  # the telling lines of its output
    then: list[str]  # the commands that were run next, and `edit PATH` for each file, in order
    cured: bool  # whether the command later ran without failing


class ExchangeData(TypedDict, total=False):
    title: str
    files: list[str]
    read: list[str]
    commands: list[str]
    errors: list[str]
    failures: list[FailedCommand]
    part: int  # from 2, in the later memories of a long exchange
    derived_from: list[str]  # in those, the `memory` of the first
    cwd: str
    subfolder: str  # `cwd`, from the top of its repository, unless it is the top
    pointer: str


def turns(text: str) -> list[Turn]:
    """Text that starts with no label is the person's."""
    padded = _BREAK + text
    openings: list[tuple[int, int, Speaker]] = []
    for speaker, label in LABELS.items():
        at = -1
        while (at := padded.find(_BREAK + label, at + 1)) >= 0:
            openings.append((at, at + len(label), speaker))
    openings.sort()
    if not openings or openings[0][0]:
        openings.insert(0, (0, 0, "person"))
    ends = [at - len(_BREAK) for at, _, _ in openings[1:]] + [len(text)]
    return [Turn(who, start, end) for (_, start, who), end in zip(openings, ends, strict=True)]


def written(speaker: Speaker, words: str) -> str:
    """One turn. A paragraph of it that looks like a label is indented, so it starts no turn."""
    for label in LABELS.values():
        words = words.replace(_BREAK + label, f"{_BREAK} {label}")
    return LABELS[speaker] + words


def joined(written_turns: list[str]) -> str:
    return _BREAK.join(written_turns)


def part_key(key: str, number: int) -> str:
    """Of one memory of a long exchange."""
    return key if number == 1 else f"{key}{_PART}{number}"


def first_key(key: str) -> str:
    return key.partition(_PART)[0]
