"""Counts, values and times as people read them."""

from __future__ import annotations

import time

from buffer import clock, wire
from buffer.caller import PERSON, UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

# Each interface that has a word for it, such as a flag, puts that in this sentence's place.
WIDEN = "Ask for all projects to see them."

# For each reason of review that is a proposal to take something away: what, and the word for yes.
REMOVALS = {
    "forget": ("forget this", "Forget"),
    "purge": ("erase this and its history for good", "Erase"),
    "redact": ("mask a text for good, here and wherever else it stands", "Mask"),
}
# The fields by which a memory points to a change of mind, and how each is said.
MARKS = {"outdated_by": "possibly outdated by", "conflicts_with": "may conflict with"}


def marks(memory: Mapping[str, object]) -> list[str]:
    return [
        f"{words} {', '.join(id_[:8] for id_ in ids)}"
        for name, words in MARKS.items()
        if isinstance(ids := memory.get(name), list)
    ]


def plural(count: int, noun: str) -> str:
    many = "memories" if noun == "memory" else f"{noun}s"
    return f"{count:,} {noun if count == 1 else many}"


def author(agent: str) -> str:
    return {PERSON: "you", UNKNOWN: "a script or agent"}.get(agent, agent)


def plain(value: object, separator: str = ", ") -> str:
    """The value of a memory's field. A list that is empty or nested keeps its brackets."""
    if value and isinstance(value, list) and not any(isinstance(item, list) for item in value):
        return separator.join(map(plain, value))
    return value if isinstance(value, str) else wire.dumps(value)


def local_time(stamp: str, form: str = "%Y-%m-%d %H:%M") -> str:
    return time.strftime(form, time.localtime(clock.seconds(stamp)))
