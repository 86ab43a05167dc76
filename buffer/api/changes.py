"""Changes of mind: memories that may replace earlier ones, and settling whether they do."""

from __future__ import annotations

from buffer.api.request import WRITE, Outcome, Remarks, Request, field, hits
from buffer.records import Memory
from buffer.typed import TypedDict


class Pair(TypedDict):
    older: Memory
    newer: Memory


class Pairs(Remarks):
    total: int
    pairs: list[Pair]


class Changes(Request[Pairs]):
    """The pairs that nobody has settled, latest first: all, or those of one `id` or `project`."""

    route = "changes"

    id: str = ""
    project: str = ""
    limit: int = hits()
    offset: int = field(0, between=(0, 100_000))


class Settle(Request[Outcome]):
    """Say that `newer` replaces the memory `id`, or as a person, that `both` hold."""

    route, access = "settle", WRITE

    id: str
    newer: str
    both: bool = False
