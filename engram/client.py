"""The Python client."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from difflib import get_close_matches
from typing import Any, Concatenate, ParamSpec, Protocol, TypedDict, TypeVar, Unpack, cast

from buffer import caller, cycles
from buffer.api.erasing import Forget, Restore
from buffer.api.filters import Time
from buffer.api.reading import (
    Answer,
    Hidden,
    History,
    Limited,
    Listing,
    Recent,
    Search,
    Show,
    Shown,
    Written,
)
from buffer.api.request import Remarks, Request
from buffer.api.status import HomeStatus
from buffer.api.upkeep import Drain
from buffer.errors import Refused
from buffer.home import Home
from buffer.observation import draft
from buffer.project import current_place, typed_place, usable_cwd
from buffer.records import Foreign, Place, Saved
from buffer.save import save
from engram import connection
from engram.cycle import Cycle
from engram.snapshot.cache import snapshot
from engram.snapshot.shapes import Snapshot

P = ParamSpec("P")
Read = TypeVar("Read", bound=Remarks)


class Fields(TypedDict, total=False):
    kind: str
    project: str
    tags: Sequence[str]
    agent: str
    thread: str
    at: Time
    key: str
    replaces: str
    ttl: str
    due: Time
    every: str
    zone: str
    files: Sequence[str]
    why: str
    rejected: Sequence[str]
    data: Mapping[str, Any]


class _Searching(Protocol[P]):
    def __call__(self, query: str, *_: P.args, **filters: P.kwargs) -> Answer: ...


def _searching_by(declared: Callable[P, Limited]) -> Callable[[object], _Searching[P]]:
    """Tells type checkers that the method takes the declared filters, and no others."""
    return lambda method: cast("_Searching[P]", method)


def _listing_by(
    declared: Callable[P, Limited],
) -> Callable[[object], Callable[Concatenate[Engram, P], Listing]]:
    return lambda method: cast("Callable[Concatenate[Engram, P], Listing]", method)


class Engram:
    """Writes are saved whether or not the daemon runs, as evidence. Reads start it.

    Failures raise `EngramError`. `project` stands in for the repository around the working
    directory.
    """

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        *,
        agent: str | None = None,
        project: str | None = None,
    ) -> None:
        self.home = Home(home)
        self._agent = agent or caller.calling_agent() or ""
        self._project = project

    def remember(self, text: str, **fields: Unpack[Fields]) -> Saved:
        return self.remember_all([{"text": text, **fields}])[0]

    def remember_all(self, memories: Iterable[Mapping[str, Any]]) -> list[Saved]:
        """Save all of them or none."""
        here = self._here()
        drafts = [
            draft(
                _plain(fields),
                self.home,
                source="python",
                agent=self._agent or None,
                here=here,
                cwd=usable_cwd(),
            )
            for fields in memories
        ]
        return save(self.home, drafts)

    @_searching_by(Limited)
    def search(self, query: str, **filters: object) -> Answer:
        return self._read(_filtered(Search(query=query), filters))

    @_listing_by(Limited)
    def recent(self, **filters: object) -> Listing:
        return self._read(_filtered(Recent(), filters))

    def show(self, memory_id: str) -> Shown:
        return self._read(Show(id=memory_id))

    def history(self, memory_id: str) -> list[Written | Hidden]:
        """Every version, oldest first."""
        return self._read(History(id=memory_id))["versions"]

    def forget(self, memory_id: str) -> str:
        """`forgotten`, or for a confirmed memory only `proposed`."""
        return connection.ask(self.home, Forget(id=memory_id, asker=self._agent))["status"]

    def restore(self, memory_id: str) -> None:
        connection.ask(self.home, Restore(id=memory_id, asker=self._agent))

    def drain(self) -> None:
        """Wait until everything written so far can be found, by words and by meaning."""
        connection.ask(self.home, Drain(), timeout=None)

    def status(self) -> HomeStatus:
        return connection.status(self.home)

    def snapshot(self, *, fresh: bool = False) -> Snapshot:
        """What is true of this machine, and of the repository around the working directory."""
        return snapshot(self.home, os.curdir, fresh=fresh)

    @contextmanager
    def cycle(self, name: str, *, ttl: str = cycles.DEFAULT_TTL) -> Iterator[Cycle]:
        """A new cycle, which ends with the block. `ttl` counts only if this process is killed."""
        with cycles.Running(self.home, name, ttl) as cycle_id:
            yield self.join_cycle(cycle_id)

    def join_cycle(self, cycle: str | None = None) -> Cycle:
        """A cycle that was started elsewhere, by id or name, or else `$ENGRAM_CYCLE`."""
        if not (cycle := cycle or os.environ.get(cycles.CYCLE_VARIABLE)):
            raise Refused(f"give a cycle, or set ${cycles.CYCLE_VARIABLE}")
        return Cycle(self.home, cycles.resolve(self.home, cycle), self._agent, self.remember)

    def _here(self) -> Place | None:
        return typed_place(self._project) if self._project else current_place()

    def _read(self, request: Request[Read]) -> Read:
        return connection.read(self.home, request.but(here=self._here(), asker=self._agent))


def _filtered(request: Request[Read], filters: Mapping[str, object]) -> Request[Read]:
    if unknown := filters.keys() - request.fields.keys():
        name = min(unknown)
        (nearest,) = get_close_matches(name.lower(), Limited.fields, 1, cutoff=0)
        raise Refused(f"unknown filter {name[:60]!r}; the nearest is {nearest!r}")
    return connection.as_meant_here(request.but(**_plain(filters)))


def _plain(fields: Mapping[str, object]) -> Foreign:
    def plain(value: object) -> object:
        if isinstance(value, date):
            return value.isoformat()
        if isinstance(value, Mapping):
            return _plain(value)
        return list(value) if isinstance(value, tuple | set) else value

    return {name: plain(value) for name, value in fields.items()}
