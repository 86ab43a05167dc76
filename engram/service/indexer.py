"""The daemon's hold on the index: one thread writes it and one reads it."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from functools import partial
from typing import TypeVar

import apsw

from buffer.errors import Unavailable
from buffer.home import Home
from engram.index import soundness
from engram.index.projection import Projection
from engram.recall.model import Model
from engram.recall.reader import Reader
from engram.service.worker import Lane, Worker, logger
from engram.store import checksums, incidents, log_format, sqlite, wal
from engram.store.log import Log
from engram.store.projects import Projects

T = TypeVar("T")
_GATHERING_SECONDS = 0.05  # lets a burst of writes be indexed together, behind their replies


class Indexer:
    def __init__(self, home: Home, log: Log, projects: Projects) -> None:
        self._home = home
        self._log = log
        self._projects = projects
        self._writing, self._reading = Lane("index"), Lane("read")
        self._projection: Projection | None = None
        self._reader: Reader | None = None
        self._rebuild_reason: str | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._opened = asyncio.Event()
        self.worker = Worker("indexing", self._catch_up)
        self.model: Model | None = None
        self.on_progress: Callable[[], object] = lambda: None

    @property
    def behind(self) -> bool:
        projection = self._projection
        return bool(
            projection is None
            or self._rebuild_reason
            or projection.position < self._log.position
            or projection.displaced
        )

    @property
    def lag(self) -> int:
        """Events in the log that the index has yet to see."""
        return self._log.position - (self._projection.position if self._projection else 0)

    def notice_commit(self) -> None:
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(_GATHERING_SECONDS, self._on_timer)

    def rebuild(self, reason: str) -> None:
        logger.warning("rebuilding the index: %s", reason)
        self._rebuild_reason = reason
        self.worker.request()

    def rebuild_damaged(self, damage: str) -> None:
        if not self._rebuild_reason:
            self._report(damage)
        self.rebuild(damage)

    async def write(self, change: Callable[[Projection], T]) -> T:
        return await self._persistently(self._writing, lambda: change(self._open_projection()))

    async def read(self, look: Callable[[Reader], T]) -> T:
        """`look` sees one snapshot."""
        return await self._persistently(self._reading, lambda: self._look(look))

    async def settle(self) -> None:
        if self._projection and not self.worker.busy and sqlite.size(f"{self._home.index}-wal"):
            await self.write(lambda index: sqlite.settle(index.db))

    async def close(self) -> None:
        if self._timer:
            self._timer.cancel()
        await self.worker.stop()
        await self._close_files()

    def _on_timer(self) -> None:
        self._timer = None
        self.worker.request()

    async def _persistently(self, lane: Lane, work: Callable[[], T]) -> T:
        """A damaged index is rebuilt, and then asked again."""
        await self._opened.wait()
        try:
            return await self._guarded(lane, work)
        except _Damaged:
            await asyncio.wait([self.worker.request()], timeout=10)
            await self._opened.wait()
            return await self._guarded(lane, work)

    async def _catch_up(self) -> None:
        try:
            await self._project()
        except _Damaged:
            await self._project()

    async def _project(self) -> None:
        def step() -> bool:
            index = self._open_projection()
            return not self._rebuild_reason and index.position < target and index.step()

        if self._projection is None or self._rebuild_reason or self._projection.displaced:
            await self._reopen()
        target, steps = self._log.position, 0
        while await self._guarded(self._writing, step):
            steps += 1
            self.on_progress()
        if steps > 1:  # so that the next search need not load it all
            await self._guarded(self._reading, lambda: self._look(lambda it: it.searcher.refresh()))

    async def _reopen(self) -> None:
        if self._rebuild_reason and self._log.damage:  # a repair may need what the index holds
            raise Unavailable(self._log.damage)
        self._opened.clear()
        try:
            from_nothing = bool(self._rebuild_reason or self._projection)
            if not from_nothing and await asyncio.to_thread(wal.is_broken, self._home.index):
                self._report("its WAL lost finished commits")
                from_nothing = True
            await self._close_files()
            if from_nothing:
                sqlite.delete(self._home.index)
            self._rebuild_reason = None
            opening = partial(Projection, log_is_sound=not self._log.damage)
            self._projection = await self._writing.run(opening, self._home.log, self._home.index)
            if self._projection.damage:
                self._report(self._projection.damage)
        finally:
            self._opened.set()
        self.on_progress()

    async def _close_files(self) -> None:
        def close_reader() -> None:
            if self._reader:
                self._reader.close()
            self._reader = None

        projection, self._projection = self._projection, None
        await self._reading.run(close_reader)
        if projection:
            await self._writing.run(projection.close)

    async def _guarded(self, lane: Lane, work: Callable[[], T]) -> T:
        try:
            return await lane.run(work)
        except checksums.Mismatch as error:
            self._log.damage = str(error)
            raise
        except (*sqlite.UNREADABLE, ValueError) as error:
            if sqlite.is_passing(error):
                raise
            if damage := await asyncio.to_thread(log_format.first_damage, self._home.log):
                self._log.damage = damage
                raise Unavailable(damage) from error
            if isinstance(error, (*sqlite.DAMAGE, apsw.IOError)) or "no such table" in str(error):
                damage = sqlite.cause(error)
            elif not (damage := await asyncio.to_thread(soundness.first_damage, self._home.index)):
                raise  # a fault of ours, and not the file's
            self.rebuild_damaged(damage)
            raise _Damaged(f"the index is damaged ({damage}) and is being rebuilt") from error

    def _report(self, damage: str) -> None:
        incidents.record(self._home, f"index.db was damaged ({damage}), and rebuilt from the log")

    def _open_projection(self) -> Projection:
        if self._projection is None:
            raise Unavailable(f"the index cannot be opened: {self.worker.error}")
        return self._projection

    def _look(self, look: Callable[[Reader], T]) -> T:
        self._open_projection()
        if self._reader is None:
            self._reader = Reader(self._home, self._projects)
        self._reader.model = self.model
        with self._reader.db:
            seen = look(self._reader)
        return seen  # noqa: RET504 (mypy takes the block for one that may swallow errors)


class _Damaged(Unavailable):
    pass
