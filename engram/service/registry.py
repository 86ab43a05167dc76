"""How features plug into the daemon. Modules in `features/` register here when imported."""

from __future__ import annotations

from buffer.caller import CONFIRMED, EVIDENCE, PERSON, UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable

    from buffer.home import Home
    from buffer.wire import Json
    from engram.recall.library import Library
    from engram.service.core import Service

    Handler = Callable[[Service, "Request"], Awaitable[Json]]
    Query = Callable[[Library, "Request"], Json]
    Job = Callable[[Service], Awaitable[object]]
    Report = Callable[[Home], Json]
    Eraser = Callable[[Service, "Erasure"], Awaitable[None]]
    Witness = Callable[[Service, str, "Request", Json], None]

# What a caller may do. LOCAL is the home's own socket; tokens get READ or WRITE.
READ, WRITE, LOCAL = 0, 1, 2


class Request:
    """`person` is set by Engram's own command line and bot, never from a caller's field."""

    def __init__(self, params: Json, *, person: bool = False, access: int = LOCAL) -> None:
        self.params = params
        self.person = person
        self.access = access

    @property
    def agent(self) -> str:
        """Who is asking. It is `asker`, because `agent` is a filter."""
        return PERSON if self.person else str(self.params.get("asker") or UNKNOWN)[:100]

    @property
    def by_known_agent(self) -> bool:
        """As against a person, or a script that cannot be told from one of theirs."""
        return not self.person and self.agent != UNKNOWN

    @property
    def trust(self) -> str:
        return CONFIRMED if self.person else EVIDENCE

    @property
    def signature(self) -> Json:
        """For the body of an event that this request causes."""
        from buffer import policy

        return {"agent": policy.mask(self.agent)[0], "trust": self.trust}

    @property
    def erasers_signature(self) -> Json:
        """For a purge or a redaction, which a script may make as if it were the person."""
        return self.signature | ({} if self.person or self.by_known_agent else {"scripted": True})


class Erasure:
    """What was just erased. `texts` has purged texts and redacted secrets, but no expired text."""

    def __init__(self, ids: set[str], texts: set[str]) -> None:
        self.ids = ids
        self.texts = texts


OPERATIONS: dict[str, tuple[Handler, int]] = {}
QUERIES: dict[str, Query] = {}
JOBS: dict[str, tuple[Job, float]] = {}
BEFORE: dict[str, list[Job]] = {}
REPORTS: list[Report] = []
ERASERS: list[Eraser] = []
WITNESSES: list[Witness] = []


def operation(name: str, access: int) -> Callable[[Handler], Handler]:
    """Served at `POST /v1/<name>`."""

    def register(handler: Handler) -> Handler:
        OPERATIONS[name] = handler, access
        return handler

    return register


def query(name: str) -> Callable[[Query], Query]:
    """A read of the index. The daemon catches up first, and adds `notices` to the answer.

    Without a daemon it is answered from the files, by importing `features/<name>.py` alone.
    """

    def register(answer: Query) -> Query:
        QUERIES[name] = answer
        return answer

    return register


def job(name: str, every_seconds: float) -> Callable[[Job], Job]:
    """Run by the scheduler, soon after a start and then at intervals. A failure shows in status."""

    def register(run: Job) -> Job:
        JOBS[name] = run, every_seconds
        return run

    return register


def report(read: Report) -> Report:
    """More fields for `status`, read from files so that no daemon is needed.

    A `problems` list among them joins the home's own, and sets its health.
    """
    REPORTS.append(read)
    return read


def eraser(erase: Eraser) -> Eraser:
    """Clears purged text from a feature's own files. It must bear being run again."""
    ERASERS.append(erase)
    return erase


def witness(see: Witness) -> Witness:
    """Sees each query and its answer, on the event loop, so it must be quick."""
    WITNESSES.append(see)
    return see


def before(*names: str) -> Callable[[Job], Job]:
    """Runs ahead of these queries or operations, to take in what changed outside the log."""

    def register(run: Job) -> Job:
        for name in names:
            BEFORE.setdefault(name, []).append(run)
        return run

    return register


def problem(what: str, remedy: str, *, failing: bool = False) -> Json:
    return {"severity": "failing" if failing else "degraded", "problem": what, "remedy": remedy}


def load_features() -> None:
    import importlib
    import pkgutil

    from engram.service import features

    for module in pkgutil.iter_modules(features.__path__):
        importlib.import_module(f"{features.__name__}.{module.name}")
