"""Finding what new memories may replace, behind their vectors."""

from __future__ import annotations

import asyncio
import time

from engram.index.changes.links import Embedded
from engram.index.projection import Projection
from engram.service.embedder import Embedder
from engram.service.indexer import Indexer
from engram.service.worker import Worker
from engram.store.projects import Projects

_BACKLOG = 200  # beyond this, a read does not wait
_BULK = 5000  # beyond this, `drain` does not wait either, and the work gives way to reads
_POLL_SECONDS, _QUIET_SECONDS = 0.005, 0.1


class Comparer:
    def __init__(self, indexer: Indexer, embedder: Embedder, projects: Projects) -> None:
        self._indexer = indexer
        self._embedder = embedder
        self._projects = projects
        self.worker = Worker("comparing memories", self._compare_waiting)
        self.waiting = 0
        self._last_read = 0.0

    @property
    def far_behind(self) -> bool:
        return self.waiting >= _BULK

    async def finish_unless_bulk(self) -> None:
        self.waiting = await self._indexer.write(lambda index: index.links.count_waiting(_BULK))
        if not self.far_behind:
            await self.worker.finish()

    async def catch_up(self, deadline: float) -> None:
        """Let a read see what the latest saves may replace."""
        embedder, self._last_read = self._embedder, time.monotonic()
        while self.waiting + self._indexer.lag < _BACKLOG and time.monotonic() < deadline:
            vectors_to_come = embedder.state == "loading" or embedder.worker.busy
            if not (self.worker.busy or (self.waiting and vectors_to_come)):
                return
            await asyncio.sleep(_POLL_SECONDS)

    async def _compare_waiting(self) -> None:
        more = await self._indexer.write(self._begin)
        while more:
            while self.far_behind and time.monotonic() - self._last_read < _QUIET_SECONDS:
                await asyncio.sleep(_QUIET_SECONDS)
            more = await self._indexer.write(self._step)

    def _begin(self, index: Projection) -> bool:
        if self._embedder.state != "loading":
            index.links.begin(self._model(), self._projects)
        return self._step(index)

    def _step(self, index: Projection) -> bool:
        ready = self._embedder.state != "loading" and self._indexer.lag < _BACKLOG
        stepped = ready and index.links.step(self._model(), self._projects)
        self.waiting = index.links.count_waiting(_BULK)
        return bool(stepped and self.waiting)

    def _model(self) -> Embedded | None:
        model = self._indexer.model
        return Embedded(model.fingerprint, model.floor) if model else None
