"""Noting each recall in memory, and writing the notes out behind the answers."""

from __future__ import annotations

import os
import time
from collections import deque
from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING, Any, TypeVar, cast

import apsw
import orjson

from buffer import durable
from buffer.api.request import Remarks, Request
from buffer.config import Config
from buffer.errors import Unavailable
from buffer.home import Home
from buffer.kinds import DELIBERATE_KINDS
from buffer.phrases import plural
from buffer.records import Memory
from engram.service.worker import Lane
from engram.store import incidents, log_format, rewrites, sqlite
from engram.store.traces import Trace, Traces

if TYPE_CHECKING:
    from engram.service.core import Service

T = TypeVar("T")
_FILE = "traces.db"
DAMAGED = f"{_FILE} was damaged"
_MOST_UNWRITTEN = 10_000
_LONGEST_QUERY = 8 * 1024
_ASKED_FOR = ("search", "context", "show")  # as against a listing of whatever is there


class Tracer:
    def __init__(self, service: Service) -> None:
        self._service = service
        self.path = service.home.path(_FILE)
        self._lane = Lane("traces")
        self._unwritten: deque[Trace] = deque(maxlen=_MOST_UNWRITTEN)
        self._traces: Traces | None = None

    def note(self, request: Request[object], answer: Remarks) -> None:
        if trace := trace_of(request, answer):
            self._unwritten.append(trace)

    async def flush(self) -> None:
        if self._unwritten or (self._traces and sqlite.size(f"{self.path}-wal")):
            await self.use(Traces.settle)

    async def use(self, work: Callable[[Traces], T]) -> T:
        """`work` sees every recall so far."""
        return await self._lane.run(self._use, work)

    def _use(self, work: Callable[[Traces], T]) -> T:
        try:
            try:
                return work(self._caught_up())
            except (*sqlite.UNREADABLE, orjson.JSONDecodeError) as error:
                if sqlite.is_passing(error):
                    raise
                self._start_anew(sqlite.cause(error))
                return work(self._caught_up())
        except apsw.Error as error:
            raise Unavailable(f"{self.path}: {error}") from error

    def _start_anew(self, damage: str) -> None:
        if self._traces:
            self._traces.close()
        self._traces = None
        building = self.path + durable.PARTIAL_SUFFIX
        try:
            sqlite.delete(building)
            with closing(Traces(building)) as traces:
                kept = traces.take_from(self.path)
            what = f"{DAMAGED} ({damage}); {plural(kept, 'trace')} kept, and any others lost"
            incidents.record(self._service.home, what, "the audit may lack recalls before then")
            sqlite.delete(self.path)
            os.replace(building, self.path)
        finally:
            sqlite.delete(building)

    def _caught_up(self) -> Traces:
        self._traces = self._traces or Traces(self.path)
        if batch := [self._unwritten.popleft() for _ in range(len(self._unwritten))]:
            try:
                self._traces.add(batch, self._service.log.redactions.text)
            except apsw.Error:
                self._unwritten.extendleft(reversed(batch))
                raise
        return self._traces


def trace_offline(home: Home, request: Request[object], answer: Remarks) -> None:
    """For a read that no daemon answered. A sandbox may not let it be written."""
    if trace := trace_of(request, answer):
        try:
            with closing(log_format.open_for_reading(home.log)) as log:
                redactions = rewrites.bearing_on(log, ()).redactions
            with closing(Traces(home.path(_FILE))) as traces:
                traces.add([trace], redactions.text)
        except (OSError, ValueError, apsw.Error, Unavailable):
            answer.setdefault("notices", []).append("This recall could not be traced.")


def kept_since(home: Home, now: float) -> float:
    return now - Config(home).duration("audit", "keep", "30d")


def trace_of(request: Request[object], answer: Remarks) -> Trace | None:
    if request.caller.person and request.glance:  # the page, following keys or the log
        return None
    memories, query = _memories_in(answer, []), _text(getattr(request, "query", ""))
    if not memories and not query:
        return None
    here, verdict = request.here or {}, _text(answer.get("verdict"))
    recalled = [
        each for each in memories if request.route in _ASKED_FOR and each.get("match") != "none"
    ]
    return Trace(
        time.time(),
        request.caller.agent,
        request.route,
        query,
        _text(getattr(request, "project", "") or here.get("name") or here.get("ref")) or None,
        verdict or None,
        [(memory["id"], memory["trust"]) for memory in memories],
        [each["id"] for each in recalled if each.get("kind") in DELIBERATE_KINDS],
    )


def _text(value: object) -> str:
    """Too long a one is left out, since cutting it could hide a secret from the policy."""
    return value if isinstance(value, str) and len(value) <= _LONGEST_QUERY else ""


def _memories_in(part: Any, found: list[Memory]) -> list[Memory]:
    """Wherever an answer has them, so that a new kind of read is traced without being listed."""
    if type(part) is list:
        for item in part:
            _memories_in(item, found)
    elif type(part) is dict:
        is_memory = "id" in part and "trust" in part and "targets" not in part
        if is_memory:
            found.append(cast("Memory", part))
        for name in ("before", "after") if is_memory else part:
            if name in part:
                _memories_in(part[name], found)
    return found
