"""Tasks and appointments, jots, and the day's summary."""

from __future__ import annotations

from buffer.api.filters import Filters, Scope, Time
from buffer.api.request import MOST_HITS, READ, WRITE, Naming, Outcome, Remarks, Request, hits
from buffer.records import Data, Dates, Memory, Saved, Trust
from buffer.typed import TypedDict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import NotRequired


class Item(Memory):
    due: str | None
    all_day: bool
    overdue: bool
    when: str


class Items(Remarks):
    hits: list[Item]
    more: int
    text: NotRequired[str]


class Agenda(Filters, Request[Items]):
    """What is due. `until` and `on` are dates as people type them, read in the caller's `zone`."""

    route, access = "agenda", READ

    on: Time = ""
    zone: str = ""
    limit: int = hits(MOST_HITS)
    text: bool = False


class Decisions(TypedDict):
    project: str | None
    hits: list[Memory]


class Excerpt(TypedDict):
    id: str
    kind: str
    at: str
    trust: Trust
    text: str


class Work(TypedDict):
    agent: str
    project: str | None
    kinds: dict[str, int]
    latest: Excerpt


class Lately(Remarks):
    since: str
    since_shown: str
    decisions: list[Decisions]
    activity: list[Work]
    done: list[Memory]
    due: list[Item]
    review: int
    more: dict[str, int]
    text: NotRequired[str]


class Brief(Scope, Request[Lately]):
    """What has happened lately, and what is waiting, in every project unless one is named."""

    route, access = "brief", READ

    since: Time = "24h"
    zone: str = ""
    text: bool = False


class Ticked(Outcome, Dates):
    text: str


class Done(Naming, Request[Ticked]):
    """Tick off a task, or `undo` the last tick. A date without a time ends in `zone`."""

    route, access = "done", WRITE

    undo: bool = False
    zone: str = ""


class Jotted(Saved):
    text: str
    kind: str
    data: Data


class Jots(Remarks):
    hits: list[Jotted]


class Dump(Request[Jots]):
    """Jotted text, split into typed memories. From anyone, so always evidence."""

    route, access = "dump", WRITE

    text: str
    zone: str = ""
    project: str = ""
    tags: Sequence[str] = ()
