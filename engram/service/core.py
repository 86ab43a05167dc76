"""The running service: the log, its writer, and the workers that follow them."""

from __future__ import annotations

import asyncio
import os
import time
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import TypeVar

from buffer import spool
from buffer.api.request import Remarks, Request
from buffer.home import Home
from buffer.records import Event, Problem
from engram.recall.reader import Reader
from engram.service import displacement, erasure, registry, repair, scrubbing
from engram.service.answers import with_notices
from engram.service.comparer import Comparer
from engram.service.drain import drain
from engram.service.embedder import Embedder
from engram.service.indexer import Indexer
from engram.service.registry import problem
from engram.service.tracer import Tracer
from engram.service.worker import Worker
from engram.store import acknowledged, erasures, log_format
from engram.store.log import Log
from engram.store.projects import Projects
from engram.store.writer import Writer

A = TypeVar("A")
PATIENCE_SECONDS = 1.0
_MODEL_PATIENCE_SECONDS = 5.0
_COMPARING_PATIENCE_SECONDS = 0.5
_SHORT_EMBEDDING_QUEUE = 150  # about what one second embeds


class Service:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.log = Log(home.log)
        self.projects = Projects()
        self.writer = Writer(self.log, self.projects, self._on_commit)
        self.indexer = Indexer(home, self.log, self.projects)
        self.embedder = Embedder(home, self.indexer)
        self.comparer = Comparer(self.indexer, self.embedder, self.projects)
        self.indexer.on_progress = self._on_indexed
        self.embedder.on_progress = self.comparer.worker.request
        self.drainer = Worker("draining the spool", partial(drain, home, self.writer))
        self.eraser = Worker("erasing purged text", self._erase)
        self.log_checker = Worker("checking the log", self._check_log)
        self.tracer = Tracer(self)
        self.jobs = {
            run: Worker(name, partial(run, self)) for run, (name, _) in registry.JOBS.items()
        }
        self.committed = asyncio.Event()  # set, and replaced, at each commit
        self.stopping = asyncio.Event()
        self.scrubbing = asyncio.Lock()  # a long read keeps an erasure from emptying the WAL
        self._whole = False  # whether the log has taken back what it lacked
        self._config_stamp: int | None = None

    async def open(self) -> None:
        await asyncio.to_thread(repair.mend_wal, self.home)
        await self.log.open()
        checked = self.log_checker.request()
        if scrubbing.is_quick([self.home.log]):
            await checked
        for alias in await erasures.unerased_aliases(self.log):
            self.projects.apply(alias)
        if not self.log.damage:
            await displacement.take_back(self.home, self.log, self.writer)
            self._whole = True
        self.follow_config()
        for worker in (self.drainer, self.indexer.worker, self.eraser):
            worker.request()

    async def close(self) -> None:
        for worker in (*self.jobs.values(), self.log_checker, self.eraser, self.drainer):
            await worker.stop()
        await self.embedder.stop()
        await self.comparer.worker.stop()
        await self.indexer.close()
        async with self.writer.exclusive():
            if self.log.displaced and os.path.exists(self.home.lock):
                await displacement.set_aside(self.home, self.log)
            await self.log.close()

    async def handle(self, request: Request[A]) -> A:
        """For a request that is known to be sound. `validation.requested` makes one of JSON."""
        kind = type(request)
        for prepare in registry.BEFORE.get(kind, ()):
            await prepare(self)
        handler = registry.OPERATIONS.get(kind, Service._answer)
        answer: A = await handler(self, request)
        return answer

    async def append(self, events: Sequence[Event], *, erasing: Collection[str] = ()) -> None:
        """For events that do not depend on what the log holds. Others need `writer.exclusive`."""
        async with self.writer.exclusive() as appender:
            await appender.append(events, erasing=erasing)

    async def read_whole(self, look: Callable[[Reader], A]) -> A:
        """Read the index once it has all of the log, however long that takes."""
        await self.indexer.worker.finish()
        return await self.indexer.read(look)

    async def catch_up(self, *, index: bool = True) -> None:
        """Let a read see every earlier write, unless that takes over a second."""
        deadline = time.monotonic() + PATIENCE_SECONDS

        async def briefly(worker: Worker) -> None:
            await asyncio.wait([worker.request()], timeout=max(deadline - time.monotonic(), 0))

        if self.drainer.busy or spool.pending(self.home):
            await briefly(self.drainer)
        if index and self.indexer.behind:
            await briefly(self.indexer.worker)

    async def catch_up_meaning(self, since: float) -> None:
        self.follow_config()
        embedder = self.embedder
        if embedder.state == "loading":
            await asyncio.wait([embedder.loader.request()], timeout=_MODEL_PATIENCE_SECONDS)
            since = time.monotonic()
        if embedder.worker.busy and embedder.waiting <= _SHORT_EMBEDDING_QUEUE:
            left = since + PATIENCE_SECONDS - time.monotonic()
            await asyncio.wait([embedder.worker.request()], timeout=max(left, 0))

    def follow_config(self) -> None:
        path = self.home.config
        stamp = os.stat(path).st_mtime_ns if os.path.exists(path) else 0
        if stamp != self._config_stamp:
            self._config_stamp = stamp
            self.embedder.loader.request()
            self.retry_failed_jobs()

    def retry_failed_jobs(self) -> None:
        """Or one that runs daily would be reported for a day after its cause was mended."""
        for job in self.jobs.values():
            if job.error and not job.busy:
                job.request()

    def problems(self) -> list[Problem]:
        """What only the running daemon knows."""
        found = []
        if self.log.damage:
            remedy = "new writes wait in the spool; run `engram doctor --repair`"
            found.append(problem(self.log.damage, remedy, failing=True))
        see_log = f"see {self.home.daemon_log}; it is tried again by itself"
        remedies = {
            self.drainer: f"the writes are safe in the spool; {see_log}",
            self.indexer.worker: "the log has every write; try `engram reindex`",
            self.eraser: "close other programs that read the home; it is tried again by itself",
            self.embedder.loader: "search goes by words meanwhile; check the network, and "
            f"[embedding] in {self.home.config}",
        }
        behind = (self.embedder.worker, self.comparer.worker)
        for worker in (*remedies, *behind, self.log_checker, *self.jobs.values()):
            if worker.error:
                failing = worker in (self.drainer, self.indexer.worker)
                what = f"{worker.name} failed: {worker.error}"
                found.append(problem(what, remedies.get(worker, see_log), failing=failing))
        return found

    async def _answer(self, request: Request[Remarks]) -> Remarks:
        began = time.monotonic()
        await self.catch_up()
        if request.by_meaning:
            await self.catch_up_meaning(began)
        await self.comparer.catch_up(time.monotonic() + _COMPARING_PATIENCE_SECONDS)
        query = registry.QUERIES[type(request)]
        answer, unindexed = await self.indexer.read(
            lambda reader: (query(reader, request), reader.unindexed())
        )
        self.tracer.note(request, answer)
        return self._with_backlog(answer, unindexed, by_meaning=request.by_meaning)

    def _with_backlog(self, answer: Remarks, unindexed: int, *, by_meaning: bool) -> Remarks:
        stuck = [self.drainer, self.indexer.worker, self.comparer.worker]
        if by_meaning:
            stuck.append(self.embedder.worker)
        notices = [
            f"{each.name.capitalize()} is stuck: {each.error}." for each in stuck if each.error
        ]
        if self.log.damage:
            notices.append(f"{self.log.damage}.")
        if by_meaning and self.comparer.far_behind:
            notices.append("Many notes are new, so not all that are outdated are marked yet.")
        if by_meaning:
            answer["model"] = state = self.embedder.state
            if state != "ready":
                cause = f" ({self.embedder.loader.error})" if self.embedder.loader.error else ""
                notices.append(f"Searched by words only: the model is {state}{cause}.")
        unembedded = self.embedder.waiting if by_meaning and self.indexer.model else 0
        return with_notices(answer, self.home, notices, unindexed=unindexed, unembedded=unembedded)

    async def _check_log(self) -> None:
        async with self.scrubbing:
            if damage := await asyncio.to_thread(log_format.first_damage, self.home.log):
                self.log.damage = damage

    async def _erase(self) -> None:
        async with self.scrubbing:
            await erasure.erase_what_is_due(self)

    def _on_indexed(self) -> None:
        self.embedder.worker.request()
        self.comparer.worker.request()

    def _on_commit(self) -> None:
        if self._whole:
            acknowledged.note(self.home.log, self.log.position)
        self.indexer.notice_commit()
        self.committed.set()
        self.committed = asyncio.Event()
