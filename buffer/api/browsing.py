"""The reads that only the page needs."""

from __future__ import annotations

from buffer.api.filters import Time
from buffer.api.reading import Answer, Limited, Listing
from buffer.api.request import READ, Naming, Remarks, Request, field
from buffer.records import Memory
from buffer.typed import TypedDict


class Page(Listing):
    older: str | None
    newer: str | None


class Timeline(Limited, Request[Page]):
    """The latest memories. Give the answer's `older` as `before`, or its `newer` as `after`.

    `forgotten` lists what was forgotten or rejected instead, for a person only.
    """

    route, access = "timeline", READ

    before: str = ""
    after: str = ""
    forgotten: bool = False


class SearchForgotten(Limited, Request[Answer]):
    """A person's search of what was forgotten or rejected."""

    route, by_meaning = "search-forgotten", True

    query: str = ""


class Thread(Remarks):
    hits: list[Memory]
    found: str
    earlier: bool
    later: bool


class Conversation(Naming, Request[Thread]):
    """A memory amid its thread, oldest first, and whether that goes on at either end."""

    route = "conversation"


class Repeated(Remarks):
    count: int
    projects: list[str | None]
    through: int


class Repeats(Naming, Request[Repeated]):
    """The captures with the same text and state as this one. `through` is for a change to all."""

    route = "repeats"


class Completed(Remarks):
    text: str


class Complete(Request[Completed]):
    """`text`, with its last word finished if no memory has that word and some have a longer one."""

    route, access = "complete", READ

    text: str = ""


class Choices(Remarks):
    projects: list[str]
    authors: list[str]
    waiting: int


class Outline(Request[Choices]):
    """What there is to filter by, and how much waits for a person."""

    route, access = "outline", READ


class Period(TypedDict):
    since: str
    until: str


class Author(TypedDict):
    agent: str
    counts: list[int]


class Chart(Remarks):
    periods: list[Period]
    authors: list[Author]


class Activity(Request[Chart]):
    """Who wrote how much in `periods` of `days` each. `deliberate` leaves out captures."""

    route, access = "activity", READ

    periods: int = field(30, between=(1, 100))
    days: int = field(1, between=(1, 366))
    until: Time = ""
    deliberate: bool = False
