"""A part of a document, and the memory that it becomes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from buffer import policy
from buffer.policy import private
from scanners.keys import fingerprint
from scanners.records import Fields

LONGEST_SECTION = 4000
_LONGEST_HEADING = 300
_BREAKS = ("\n\n", "\n", ". ", " ")


@dataclass(frozen=True, slots=True)
class Section:
    heading: str  # the path of headings, as "Setup > Linux", or ""
    text: str
    page: int | None = None


def masked(document: str) -> str:
    """One that an unclosed tag took whole still leaves the marker, for `dropped_from`."""
    text, found = policy.mask(document)
    dropped = private.dropped_by(found)
    return private.marker(dropped) if dropped and not text.strip() else text


def dropped_from(sections: Iterable[Section]) -> int:
    """How many characters an unclosed private tag took from their document."""
    return private.dropped_in("".join(section.text for section in sections))


def bounded(text: str, heading: str = "", page: int | None = None) -> Iterator[Section]:
    """`text` in pieces of at most `LONGEST_SECTION`, cut at the widest break that is near.

    Mask the whole document first: a cut could part a secret or a private span from its start.
    """
    text = text.replace("\0", "").encode(errors="replace").decode()
    heading, start = private.still_public(heading[:_LONGEST_HEADING]), 0
    while start < len(text):
        end = start + LONGEST_SECTION
        if end < len(text):
            cuts = (text.rfind(mark, start + LONGEST_SECTION // 2, end) for mark in _BREAKS)
            end = next((cut + 1 for cut in cuts if cut >= 0), end)
        if piece := text[start:end].strip("\n").rstrip():
            yield Section(heading, private.still_public(piece), page)
        start = end


def thread_of(identity: str) -> str:
    """The thread that holds a document's sections. `identity` is whatever names it for good."""
    return f"doc:{fingerprint(identity)}"


def memories(thread: str, sections: Iterable[Section], *, name: str, pointer: str) -> list[Fields]:
    """The fields of each section's memory, for `draft(..., global_key=True)`.

    A key follows the heading or page, so an edit in one place leaves the others as they are.
    """
    seen: Counter[tuple[str, int | None]] = Counter()
    found: list[Fields] = []
    for section in sections:
        place = section.heading, section.page
        seen[place] += 1
        cited = [name, section.heading, f"page {section.page}" if section.page else ""]
        data = {"file": name, "heading": section.heading, "page": section.page, "pointer": pointer}
        found.append(
            {
                "kind": "document",
                "key": f"{thread}:{fingerprint(*place, seen[place])}",
                "thread": thread,
                "text": f"{' > '.join(filter(None, cited))}\n{section.text}",
                "data": {field: value for field, value in data.items() if value},
            }
        )
    return found
