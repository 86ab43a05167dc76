"""New memories and versions."""

from __future__ import annotations

from buffer.api.request import REQUIRED, WRITE, Request, field
from buffer.records import Data, Draft, Saved
from buffer.typed import TypedDict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


class Results(TypedDict):
    results: list[Saved]


class SaveDrafts(Request[Results]):
    """From Engram's own writers, which have stamped the trust."""

    route = "drafts"

    drafts: Sequence[Draft] = field(REQUIRED, checked_later=True)


class _Text(TypedDict):
    text: str


class Observation(_Text, total=False):
    """What `Observe` takes, for the API's description."""

    kind: str
    project: str
    tags: list[str] | str
    key: str
    agent: str
    source: str
    thread: str
    at: str | float
    ttl: str
    replaces: str
    data: Data
    why: str
    rejected: list[str] | str
    files: list[str] | str
    due: str
    every: str
    zone: str


class Observe(Request[Saved]):
    """The fields of a memory, from anyone, so always evidence. `draft` checks them."""

    route, access, keeps_others = "observations", WRITE, True
