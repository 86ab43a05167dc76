"""The Python client."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from typing import Any, Literal, NotRequired, TypedDict, Unpack, cast

from buffer import caller, cycles
from buffer.api.filters import Filters
from buffer.api.status import HomeStatus
from buffer.errors import Refused
from buffer.home import Home
from buffer.observation import draft
from buffer.project import current_place, typed_place
from buffer.save import save
from engram import connection
from engram.cycle import Cycle
from engram.snapshot.cache import snapshot
from engram.snapshot.shapes import Snapshot

Time = str | float | date


class Saved(TypedDict):
    id: str
    status: Literal["stored", "buffered", "duplicate"]
    project: str | None
    trust: Literal["evidence", "confirmed"]
    masked: NotRequired[list[str]]
    note: NotRequired[str]
    due: NotRequired[str]
    every: NotRequired[str]


class Memory(TypedDict):
    id: str
    key: str | None
    text: str
    kind: str
    project: str | None
    tags: list[str]
    agent: str
    source: str
    thread: str | None
    at: str
    trust: Literal["evidence", "confirmed"]
    data: dict[str, Any]
    score: NotRequired[float]
    count: NotRequired[int]


class Listing(TypedDict):
    hits: list[Memory]
    notices: list[str]


class Answer(Listing):
    verdict: Literal["strong", "weak", "none"]
    advice: str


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


class SearchFilters(TypedDict, total=False):
    limit: int
    project: str
    all_projects: bool
    kind: str | Sequence[str]
    agent: str
    tag: str | Sequence[str]
    source: str
    thread: str
    data: Mapping[str, Any]
    since: Time
    until: Time
    as_of: Time
    confirmed: bool


class RecentFilters(SearchFilters, total=False):
    failed: bool
    folder: str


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
        self._agent = agent or caller.calling_agent()
        self._project = project

    def remember(self, text: str, **fields: Unpack[Fields]) -> Saved:
        return self.remember_all([{"text": text, **fields}])[0]

    def remember_all(self, memories: Iterable[Mapping[str, Any]]) -> list[Saved]:
        """Save all of them or none."""
        here = self._here()
        drafts = [
            draft(_plain(fields), self.home, source="python", agent=self._agent, here=here)
            for fields in memories
        ]
        return cast(list[Saved], save(self.home, drafts))

    def search(self, query: str, **filters: Unpack[SearchFilters]) -> Answer:
        return cast(Answer, self._query("search", {"query": query, **filters}))

    def recent(self, **filters: Unpack[RecentFilters]) -> Listing:
        if "folder" in filters:
            filters["folder"] = os.path.realpath(filters["folder"])
        return cast(Listing, self._query("recent", filters))

    def show(self, memory_id: str) -> Memory:
        return cast(Memory, self._query("show", {"id": memory_id}))

    def history(self, memory_id: str) -> list[Memory]:
        """Every version, oldest first."""
        return cast(list[Memory], self._query("history", {"id": memory_id})["versions"])

    def forget(self, memory_id: str) -> Literal["forgotten", "proposed"]:
        """Forgetting a confirmed memory only proposes that."""
        return cast(Literal["forgotten", "proposed"], self._call("forget", memory_id)["status"])

    def restore(self, memory_id: str) -> None:
        self._call("restore", memory_id)

    def drain(self) -> None:
        """Wait until everything written so far can be found, by words and by meaning."""
        connection.call(self.home, "drain", timeout=None)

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

    def _here(self) -> dict[str, str] | None:
        return typed_place(self._project) if self._project else current_place()

    def _query(self, name: str, params: Mapping[str, Any]) -> dict[str, Any]:
        asking = {"here": self._here(), "asker": self._agent}
        return connection.query(
            self.home, name, connection.as_meant_here(Filters(**_plain(params))).params | asking
        )

    def _call(self, operation: str, memory_id: str) -> dict[str, Any]:
        return connection.call(self.home, operation, {"id": memory_id, "asker": self._agent})


def _plain(fields: Mapping[str, Any]) -> dict[str, Any]:
    def plain(value: Any) -> Any:
        if isinstance(value, date):
            return value.isoformat()
        if isinstance(value, Mapping):
            return _plain(value)
        return list(value) if isinstance(value, tuple | set) else value

    return {name: plain(value) for name, value in fields.items()}
