"""What waits for a person, their rulings on it, and votes."""

from __future__ import annotations

from buffer.api.reading import Related
from buffer.api.request import WRITE, Outcome, Remarks, Request, Ruling, field, hits
from buffer.records import Data, Memory
from buffer.typed import TypedDict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Literal, NotRequired


class Run(TypedDict):
    change: Literal["same", "removed", "added"]
    text: str


class Vote(TypedDict):
    agent: str | None
    vote: str
    note: str | None


class Waiting(TypedDict):
    id: str  # to rule on: of the version, or of the proposal to remove it
    version: str
    seen: str
    reason: str
    agent: str
    memory: Memory
    against: list[Memory]
    diff: list[Run]
    feedback: list[Vote]
    recalls: int
    similar: list[Related]


class Queue(Remarks):
    total: int
    skipped: list[str]  # those that are among the total
    authors: list[str]  # of all that waits, whatever the filters
    items: list[Waiting]


class Review(Request[Queue]):
    """The queue of every project, unless `project`, `kind` or `agent` narrows it.

    `agent` is who wrote a memory or proposed to remove it. An item whose `version` is in `skipped`
    is passed over; unlike an `offset`, that holds while the queue changes.
    """

    route = "review"

    project: str = ""
    kind: Sequence[str] = ()
    agent: Sequence[str] = ()
    limit: int = hits()
    offset: int = field(0, between=(0, 100_000))
    skipped: list[str] | None = None
    similar: bool = True


class Ruled(Outcome):
    replaced: NotRequired[list[str]]
    current: NotRequired[list[str]]
    ruling: NotRequired[str]
    seen: NotRequired[str]  # after a rejection, for a reason that is given later
    masked: NotRequired[list[str]]
    derived: NotRequired[int]
    beyond_reach: NotRequired[list[str]]


class Confirm(Ruling, Request[Ruled]):
    """Ratify a version, which then replaces its rivals, or accept a proposal."""

    route = "confirm"


class Reject(Ruling, Request[Ruled]):
    """Hide a version, which brings back what it replaced, or turn down a proposal."""

    route = "reject"

    why: str = ""


class Amend(Ruling, Request[Ruled]):
    """Put the person's own `text` in the place of a version and its rivals.

    `tags` replace its tags. `data` has the fields to change, and an empty one is removed.
    """

    route = "amend"

    text: str = field("", verbatim=True)
    tags: list[str] | None = None
    data: Data | None = None
    why: str = ""


class Voted(Outcome):
    vote: str
    masked: NotRequired[list[str]]


class Feedback(Ruling, Request[Voted]):
    """A vote nudges the rank, and `wrong` puts the memory before a person."""

    route, access = "feedback", WRITE

    vote: str
    note: str = ""
