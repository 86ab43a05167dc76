"""How a search follows a change of mind."""

from __future__ import annotations

from collections.abc import Callable

from buffer.api.reading import Hit
from buffer.records import Memory
from engram.index.changes.claim import claim_of

_LONGEST_VALUE = 2  # words


def asked_for(query: str, signals: dict[str, dict[str, float]]) -> Callable[[Hit, Memory], bool]:
    """Whether the query is about the older itself, which then keeps its place before the newer.

    It is if it names the older's date, author or kind, or is a value that only the older holds.
    `signals` are by the id of each hit.
    """

    def stays(older: Hit, newer: Memory) -> bool:
        # People ask what was "decided" about any choice, however it was saved.
        names = ("date", "agent") if older["kind"] == "decision" else ("date", "agent", "kind")
        own, other = signals.get(older["id"], {}), signals.get(newer["id"], {})
        if any(own.get(name, 0) > other.get(name, 0) for name in names):
            return True
        held = [query.casefold() in each["text"].casefold() for each in (older, newer)]
        return (
            held == [True, False]
            and len(query.split()) <= _LONGEST_VALUE
            and not claim_of(newer["text"]).tells_of_change
        )

    return stays
