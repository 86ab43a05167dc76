"""Status, and keeping the home's files in step with the log."""

from __future__ import annotations

from buffer.api.request import READ, Nothing, Request
from buffer.api.status import HomeStatus
from buffer.typed import TypedDict


class Pong(TypedDict):
    pid: int
    version: str


class Ping(Request[Pong]):
    """Whether the daemon answers."""

    route, access = "ping", READ


class Status(Request[HomeStatus]):
    """Health, counts and each feature's state."""

    route, access = "status", READ


class Drain(Request[HomeStatus]):
    """Returns once everything written before it can be found, by words and by meaning."""

    route = "drain"


class Reindex(Request[HomeStatus]):
    """Rebuild the index from the log."""

    route = "reindex"


class DrainSpool(Request[Nothing]):
    """Move the spool into the log."""

    route = "drain-spool"


class FinishErasing(Request[Nothing]):
    """Returns once every file is clear of what was erased."""

    route = "finish-erasing"


class Verified(TypedDict):
    repaired: str | None


class Verify(Request[Verified]):
    """Check the databases now, and repair the index and the traces."""

    route = "verify"


class VerifyCopies(Request[Nothing]):
    """Replace any rolling copy that is damaged."""

    route = "verify-copies"


class Copies(TypedDict):
    copies: list[str]


class CopyLog(Request[Copies]):
    """Top up the rolling copies now. For tests and benchmarks, which cannot wait for the job."""

    route = "copy-log"
