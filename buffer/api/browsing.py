"""The reads that only the page needs."""

from __future__ import annotations

from buffer.api.filters import Time
from buffer.api.reading import Limited, Listing
from buffer.api.request import READ, Remarks, Request, field
from buffer.typed import TypedDict


class Page(Listing):
    older: str | None


class Timeline(Limited, Request[Page]):
    """The latest memories. `older` in the answer is what to give as `before` for the next page."""

    route, access = "timeline", READ

    before: str = ""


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
