"""Erasing what has expired. It is hidden already, and its key stays free for a new version."""

from __future__ import annotations

from collections import defaultdict
from functools import partial
from typing import TYPE_CHECKING

from buffer.api.upkeep import Drain
from buffer.events import new_event
from engram.recall import held
from engram.service import proved_time
from engram.service.registry import before, job

if TYPE_CHECKING:
    from engram.service.core import Service


@job("expiry", every_seconds=proved_time.TICK_SECONDS)
async def erase_expired(service: Service) -> None:
    if service.log.damage:
        return
    await service.catch_up(index=False)
    time = await proved_time.tick(service)
    due = partial(
        held.expired,
        seen=time.seen,
        proved=time.proved,
        holds_from=time.holds_from,
        steady_since=time.steady_since,
    )
    while expired := await service.read_whole(due):
        targets = defaultdict(list)
        for memory, version in expired:
            targets[memory].append(version)
        stones = [new_event("purged", {"memory": m, "targets": ids}) for m, ids in targets.items()]
        await service.append(stones, erasing=[version for _, version in expired])
    await service.eraser.finish()


@before(Drain)
async def erase_now(service: Service) -> None:
    await service.drainer.finish()
    await service.indexer.worker.finish()
    await service.jobs[erase_expired].finish()
