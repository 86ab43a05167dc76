"""Forget and restore, which hide and unhide; purge and redact, which erase."""

from __future__ import annotations

from buffer.api.filters import Filters
from buffer.api.request import WRITE, Naming, Outcome, Request, Ruling, field
from buffer.records import Memory
from buffer.typed import TypedDict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal, NotRequired


class Aftermath(TypedDict, total=False):
    derived: int
    note: str


class Hid(Outcome):
    derived: NotRequired[int]
    proposal: NotRequired[str]


class Forget(Ruling, Request[Hid]):
    """Hide a memory. For a confirmed one, an agent only proposes that."""

    route, access = "forget", WRITE


class Restore(Ruling, Request[Hid]):
    """Bring back what was forgotten."""

    route, access = "restore", WRITE


class Purged(Outcome):
    versions: int
    derived: int
    beyond_reach: list[str]


class Purge(Naming, Request[Purged]):
    """Erase a memory for good, and all that was derived from it."""

    route = "purge"


class Matching(Filters):
    """A project means that project alone. What was written after `through` is left alone.

    `as_of` is refused, since a change is to memories as they are now.
    """

    through: int | None = field(None, between=(0, 2**62))
    repeats_of: str = ""  # the whole id of a capture: it, and those that a search shows with it


class Preview(TypedDict, total=False):
    count: int
    confirmed: int
    derived: int
    only_in_history: int
    projects: dict[str, int]
    sample: list[Memory]
    through: int
    whole_project: str | None


class Matches(Matching, Naming, Request[Preview]):
    """What `action` would touch. For an id, that is only how much was derived from it."""

    route = "matches"

    action: Literal["forget", "restore", "purge"]


class Changed(Aftermath):
    status: str
    count: int
    proposed: NotRequired[int]
    beyond_reach: NotRequired[list[str]]


class ForgetMatching(Matching, Request[Changed]):
    """Forget by filters."""

    route = "forget-matching"


class RestoreMatching(Matching, Request[Changed]):
    """Restore by filters."""

    route = "restore-matching"


class PurgeMatching(Matching, Request[Changed]):
    """Purge by filters."""

    route = "purge-matching"


class Occurrence(TypedDict):
    id: str
    excerpt: str


class Survey(TypedDict):
    count: int
    sample: list[Occurrence]
    beyond_reach: list[str]
    status: NotRequired[str]


class Redact(Request[Survey]):
    """Mask a secret everywhere. With `dry_run`, only say where it stands."""

    route = "redact"

    secret: str
    dry_run: bool = False
