"""Who was told what."""

from __future__ import annotations

from buffer.api.filters import Time
from buffer.api.request import Remarks, Request, hits
from buffer.records import State, Trust
from buffer.typed import TypedDict


class Surfaced(TypedDict):
    id: str
    trust: Trust
    state: State
    text: str | None


class Recall(TypedDict):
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
    """Recalls, newest first. `memory` covers every version of one; `agent` is who asked."""

    route = "audit"

    memory: str = ""
    agent: str = ""
    since: Time = ""
    until: Time = ""
    limit: int = hits(20)
