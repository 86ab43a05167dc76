"""Who was told what."""

from __future__ import annotations

from buffer.api.filters import Time
from buffer.api.request import Remarks, Request, field, hits
from buffer.records import State, Trust
from buffer.typed import TypedDict


class Surfaced(TypedDict):
    id: str
    trust: Trust
    state: State
    text: str | None


class Recall(TypedDict):
    position: int
    time: str
    agent: str
    operation: str
    query: str | None
    project: str | None
    verdict: str | None
    hits: list[Surfaced]


class Recalls(Remarks):
    traces: list[Recall]


class Audit(Request[Recalls]):
    """Recalls, newest first. `memory` covers every version of one; `agent` is who asked.

    `before` and `after` take a recall's `position`, and give the recalls next to it.
    """

    route = "audit"

    memory: str = ""
    agent: str = ""
    since: Time = ""
    until: Time = ""
    before: int = field(0, between=(0, 2**62))
    after: int = field(0, between=(0, 2**62))
    limit: int = hits(20)
