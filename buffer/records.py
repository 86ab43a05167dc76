"""The shapes of what Engram stores and shows. `docs/formats.md` explains each field.

At run time they are plain dictionaries.
"""

from __future__ import annotations

from buffer.typed import TypedDict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal, NotRequired, TypeAlias

# JSON that Engram did not write, before it is checked: another program's file or message.
Foreign: TypeAlias = "dict[str, Any]"
# A memory's `data`, whose fields are the caller's own.
Data: TypeAlias = "dict[str, Any]"
Trust: TypeAlias = "Literal['evidence', 'confirmed']"
State: TypeAlias = "Literal['current', 'replaced', 'proposed', 'forgotten', 'rejected', 'erased']"


class Place(TypedDict, total=False):
    """A project as a writer knows it: by a typed `name`, or by its repository."""

    name: str
    ref: str
    repo: str


class Content(TypedDict, total=False):
    """What a draft and a version both have."""

    agent: str
    trust: Trust
    claimed: bool
    scripted: bool
    text: str
    kind: str
    source: str
    key: str
    global_key: bool
    tags: list[str]
    thread: str
    at: str
    expires: str
    branch: str
    data: Data
    proposal: bool


class DraftBody(Content, total=False):
    project: Place
    here: Place
    replaces: str


class Fingerprint(TypedDict, total=False):
    """Of a redacted secret."""

    length: int
    salt: str
    sieve: int
    digest: str
    reach: str  # only as published for writers


class Body(Content, Fingerprint, total=False):
    """Of any event. Which fields it has depends on its type, and erasing takes most away."""

    memory: str
    project: str
    replaces: list[str]
    precedes: list[str]
    # Changes to versions
    targets: list[str]
    dismisses: list[str]
    follows: list[str]
    newer: list[str]
    vouches: str
    retired: bool
    promoted: bool
    vote: str
    note: str
    # Erasures
    whole: bool
    twice: bool
    keys: list[str]
    redaction: str
    withheld: bool
    project_names: list[str]  # only while a project is being purged, and never in the log
    # Aliases of projects
    refs: list[str]
    name: str
    kept: bool


Signature = Body  # with only the fields that say who acted


class Envelope(TypedDict):
    id: str
    type: str
    v: int
    time: str


class Draft(Envelope):
    """A version that the daemon has yet to admit."""

    body: DraftBody
    after: NotRequired[str]  # what it was written after, if its writer's clock had gone back


class Event(Envelope):
    body: Body
    seq: NotRequired[int]  # its position in this home's log


class Document(TypedDict):
    """What never changes in a version, as the index holds it."""

    id: str
    memory: str
    key: str | None
    text: str
    kind: str
    project: str | None
    tags: list[str]
    agent: str
    source: str
    thread: str | None
    at: str
    data: Data
    expires: NotRequired[str]
    branch: NotRequired[str]


class Memory(Document):
    """A version as users see it."""

    trust: Trust
    state: State
    outdated_by: NotRequired[list[str]]  # later memories that may have replaced it
    conflicts_with: NotRequired[list[str]]  # the same, between evidence and what is confirmed
    file_changes: NotRequired[dict[str, str]]  # by path: "is gone" or "has changed much"


class Dates(TypedDict, total=False):
    due: str
    every: str


class Saved(Dates):
    """The answer to a write."""

    id: str
    status: Literal["stored", "buffered", "duplicate"]
    project: str | None
    trust: Trust
    masked: NotRequired[list[str]]
    proposed: NotRequired[bool]
    note: NotRequired[str]


class Problem(TypedDict):
    severity: Literal["degraded", "failing"]
    problem: str
    remedy: str
