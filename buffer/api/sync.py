"""Syncing with the PostgreSQL replica."""

from __future__ import annotations

from buffer.api.request import Remarks, Request
from buffer.typed import TypedDict


class Synced(Remarks):
    replica: str
    pushed: int
    pulled: int
    pulled_in_all: int
    started_over: bool


class SetUpSync(Request[Synced]):
    """Nothing is saved unless the replica lets this home in."""

    route = "setup-sync"

    url: str


class Sync(Request[Synced]):
    """Pull, then push."""

    route = "sync"


class Stopped(TypedDict):
    status: str


class StopSync(Request[Stopped]):
    """Forget the URL."""

    route = "stop-sync"
