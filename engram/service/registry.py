"""How features plug into the service. Their modules register here as they are imported."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable
    from typing import Any, TypeVar

    from buffer.api.request import Remarks, Request
    from buffer.api.status import Report
    from buffer.home import Home
    from buffer.records import Problem
    from engram.recall.reader import Reader
    from engram.service.core import Service

    A = TypeVar("A")
    Read = TypeVar("Read", bound=Remarks)
    R = TypeVar("R")
    Operation = Callable[[Service, R], Awaitable[A]]
    Query = Callable[[Reader, R], A]
    Job = Callable[[Service], Awaitable[object]]
    Eraser = Callable[[Service, "Erasure"], Awaitable[None]]
    AnyRequest = type[Request[Any]]


class Erasure:
    """What was just erased. `texts` has purged texts and redacted secrets, but no expired text.

    `projects` has the names and refs of projects that were purged whole. They are in `texts` too.
    """

    def __init__(self, ids: set[str], texts: set[str], projects: set[str]) -> None:
        self.ids = ids
        self.texts = texts
        self.projects = projects


ROUTES: dict[str, AnyRequest] = {}
OPERATIONS: dict[AnyRequest, Operation[Any, Any]] = {}
QUERIES: dict[AnyRequest, Query[Any, Any]] = {}
JOBS: dict[Job, tuple[str, float]] = {}
BEFORE: dict[AnyRequest, list[Job]] = {}
REPORTS: list[Callable[[Home], Report]] = []
ERASERS: list[Eraser] = []


def operation(kind: type[Request[A]]) -> Callable[[Operation[R, A]], Operation[R, A]]:
    """The one handler of a request."""

    def register(handler: Operation[R, A]) -> Operation[R, A]:
        _claim_route(kind)
        OPERATIONS[kind] = handler
        return handler

    return register


def query(kind: type[Request[Read]]) -> Callable[[Query[R, Read]], Query[R, Read]]:
    """The handler of a read of the index, which the files can answer where no daemon does.

    The service catches up first, traces the answer, and adds its `Remarks`.
    """

    def register(handler: Query[R, Read]) -> Query[R, Read]:
        if handler.__module__ != module_answering(kind):
            raise TypeError(f"{kind.__name__} must be answered in {module_answering(kind)}")
        _claim_route(kind)
        QUERIES[kind] = handler
        return handler

    return register


def module_answering(kind: AnyRequest) -> str:
    """So that a read without a daemon loads one feature, and not all."""
    return f"engram.features.{kind.__module__.rpartition('.')[2]}.queries"


def job(name: str, every_seconds: float) -> Callable[[Job], Job]:
    """Run soon after a start and then at intervals. A failure shows in status, under `name`."""

    def register(run: Job) -> Job:
        JOBS[run] = name, every_seconds
        return run

    return register


def report(read: Callable[[Home], Report]) -> Callable[[Home], Report]:
    """A part of `status`, read from files so that no daemon is needed."""
    REPORTS.append(read)
    return read


def eraser(erase: Eraser) -> Eraser:
    """Clears purged text from a feature's own files. It must bear being run again."""
    ERASERS.append(erase)
    return erase


def before(*kinds: AnyRequest) -> Callable[[Job], Job]:
    """Runs ahead of these requests, as to take in what changed outside the log."""

    def register(run: Job) -> Job:
        for kind in kinds:
            BEFORE.setdefault(kind, []).append(run)
        return run

    return register


def problem(what: str, remedy: str, *, failing: bool = False) -> Problem:
    return {"severity": "failing" if failing else "degraded", "problem": what, "remedy": remedy}


def _claim_route(kind: AnyRequest) -> None:
    if kind.route in ROUTES:
        raise TypeError(f"/v1/{kind.route} has two handlers")
    ROUTES[kind.route] = kind
