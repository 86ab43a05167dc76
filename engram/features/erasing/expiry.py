"""Erasing what has expired. It is hidden already, and its key stays free for a new version."""

from __future__ import annotations

from collections import defaultdict
from functools import partial
from typing import TYPE_CHECKING

from buffer.api.upkeep import Drain
from buffer.events import new_event
from engram.index.schema import NEVER
from engram.recall.reader import Reader
from engram.service import proved_time
from engram.service.proved_time import ProvedTime
from engram.service.registry import before, job
from engram.store import sqlite

if TYPE_CHECKING:
    from engram.service.core import Service

# Or else the clock has not jumped since the version was written, so its time has really passed.
_EXPIRED = f"""
SELECT document ->> 'memory', id FROM versions JOIN documents USING (seq)
WHERE expires < {NEVER} AND expires <= ?1
AND (expires <= ?2 AND since >= ?3 OR since BETWEEN ?4 AND expires)
LIMIT 2000
"""


@job("expiry", every_seconds=proved_time.TICK_SECONDS)
async def erase_expired(service: Service) -> None:
    if service.log.damage:
        return
    await service.catch_up(index=False)
    time = await proved_time.tick(service)
    while True:
        await service.indexer.worker.finish()
        if not (expired := await service.indexer.read(partial(_expired, time))):
            break
        targets = defaultdict(list)
        for memory, version in expired:
            targets[memory].append(version)
        stones = [new_event("purged", {"memory": m, "targets": ids}) for m, ids in targets.items()]
        async with service.writer.exclusive() as appender:
            await appender.append(stones, erasing=[version for _, version in expired])
    await service.eraser.finish()


@before(Drain)
async def erase_now(service: Service) -> None:
    await service.drainer.finish()
    await service.indexer.worker.finish()
    await service.jobs[erase_expired].finish()


def _expired(time: ProvedTime, reader: Reader) -> list[tuple[str, str]]:
    times = time.seen, time.proved, time.holds_from, time.steady_since
    return sqlite.rows(reader.db, _EXPIRED, *times)
