"""Status, and keeping the spool and the index in step with the log."""

from __future__ import annotations

import asyncio
import os
from typing import TYPE_CHECKING

from buffer import __version__, clock, spool
from buffer.api.request import Nothing
from buffer.api.status import HomeStatus, Report
from buffer.api.upkeep import (
    Drain,
    DrainSpool,
    FinishErasing,
    Ping,
    Pong,
    Reindex,
    Status,
    Verified,
    Verify,
)
from buffer.errors import EngramError
from buffer.home import Home
from buffer.phrases import local_time
from engram.index import soundness
from engram.recall import held
from engram.service import health, scrubbing
from engram.service.drain import remove_abandoned
from engram.service.registry import job, operation, problem, report
from engram.store import incidents
from engram.store.traces import Traces

if TYPE_CHECKING:
    from engram.service.core import Service


@operation(Ping)
async def ping(service: Service, request: Ping) -> Pong:
    return {"pid": os.getpid(), "version": __version__}


@operation(Status)
async def status(service: Service, request: Status) -> HomeStatus:
    problems = service.problems()
    try:
        counts = await service.indexer.read(health.index_counts)
    except EngramError:
        if not problems:
            raise
        counts = health.Counts(unindexed=service.log.position)
    model = service.embedder.summary()
    if model["state"] in ("off", "unavailable"):
        counts = counts._replace(unembedded=0)  # nothing will take these up
    found = health.status(service.home, counts, problems)
    if counts.unembedded and (left := await service.indexer.read(held.unembedded_characters)):
        found["index"]["progress"] = service.embedder.progress(left)
    return {**found, "running": True, "pid": os.getpid(), "version": __version__, "model": model}


@operation(DrainSpool)
async def drain_spool(service: Service, request: DrainSpool) -> Nothing:
    await service.drainer.finish()
    return {}


@operation(FinishErasing)
async def finish_erasing(service: Service, request: FinishErasing) -> Nothing:
    await service.eraser.finish()
    return {}


@operation(Drain)
async def drain_all(service: Service, request: Drain) -> HomeStatus:
    service.follow_config()
    await service.drainer.finish()
    await service.indexer.worker.finish()
    await service.jobs[reconcile_quickly].finish()
    await asyncio.shield(service.embedder.loader.request())
    await service.embedder.worker.finish()
    await service.comparer.finish_unless_bulk()
    await service.indexer.settle()
    for failed in (each for each in (*service.jobs.values(), service.eraser) if each.error):
        await asyncio.shield(failed.request())  # its cause may be gone, as when a disk was full
    return await status(service, Status())


@operation(Reindex)
async def reindex(service: Service, request: Reindex) -> HomeStatus:
    await service.log_checker.finish()  # if the log is damaged, a repair may need the old index
    service.indexer.rebuild("asked to")
    return await service.handle(Drain())


@operation(Verify)
async def verify(service: Service, request: Verify) -> Verified:
    await service.tracer.use(Traces.check)
    return {"repaired": await reconcile(service, thorough=True)}


@job("drain", every_seconds=2)
async def keep_up(service: Service) -> None:
    """Also tries again whatever is stuck."""
    service.follow_config()
    drainer = service.drainer
    if not drainer.busy and (drainer.error or spool.pending(service.home)):  # listing takes time
        drainer.request()
    if service.indexer.behind or service.indexer.worker.error:
        service.indexer.worker.request()


@job("settling the index", every_seconds=2)
async def settle(service: Service) -> None:
    await service.indexer.settle()


@job("retry", every_seconds=60)
async def retry(service: Service) -> None:
    for worker in (service.embedder.loader, service.embedder.worker):
        if worker.error:
            worker.request()
    service.eraser.request()
    service.retry_failed_jobs()


@job("reconcile", every_seconds=3600)
async def reconcile_quickly(service: Service) -> None:
    await reconcile(service, thorough=False)


@job("scrubbing", every_seconds=3600)
async def scrub(service: Service) -> None:
    """Files too large for each `reconcile` to read, since `drain` waits for that."""
    files = [service.home.log, service.home.index]
    if not scrubbing.is_quick(files) and scrubbing.is_due(service.home, "store"):
        await reconcile(service, thorough=True)


async def reconcile(service: Service, *, thorough: bool) -> str | None:
    """Rebuild the index if it differs from the log, and say how it did."""
    remove_abandoned(service.home)
    home, indexer = service.home, service.indexer
    if thorough or scrubbing.is_quick([home.log]):
        await service.log_checker.finish()
    if service.log.damage:
        return None
    await asyncio.shield(indexer.worker.request())
    fault = None
    if thorough or scrubbing.is_quick([home.index]):
        async with service.scrubbing:
            fault = await asyncio.to_thread(soundness.first_damage, home.index)
    if fault := fault or await indexer.write(lambda index: index.discrepancy()):
        indexer.rebuild_damaged(fault)
        await indexer.worker.finish()
    return fault


@report
def damage(home: Home) -> Report:
    if not (found := incidents.read(home)):
        return {}
    told = [(f"{local_time(clock.stamp(each.time))}: {each.what}", each.remedy) for each in found]
    dismiss = "`engram doctor --repair` dismisses this"
    return {
        "damage": {"summary": told[-1][0], "incidents": [what for what, _ in told]},
        "problems": [problem(what, f"{remedy}; {dismiss}") for what, remedy in told if remedy],
    }
