"""Syncing with the PostgreSQL replica: by hand, on a schedule, and soon after a purge."""

from __future__ import annotations

import asyncio
import time
from contextlib import closing, suppress
from typing import TYPE_CHECKING

import apsw

from buffer import clock
from buffer.api.status import Report, SyncState
from buffer.api.sync import SetUpSync, Stopped, StopSync, Sync, Synced
from buffer.errors import EngramError, Forbidden, Refused
from buffer.home import Home
from buffer.phrases import plural
from buffer.records import Problem
from engram.features.sync import address as addresses
from engram.features.sync.address import Address
from engram.features.sync.cursor import Cursor
from engram.features.sync.exchange import connected, synchronise
from engram.service.purging import out_of_reach
from engram.service.registry import Erasure, eraser, job, operation, problem, report
from engram.store import log_format
from engram.store.locality import Locality

if TYPE_CHECKING:
    from engram.service.core import Service

_LONG_OFFLINE_SECONDS = 3 * 86_400
_turn = asyncio.Lock()


@operation(SetUpSync)
async def setup(service: Service, request: SetUpSync) -> Synced:
    if request.caller.is_agent:
        raise Forbidden("an agent cannot choose where memories are sent; ask the person to do it")
    address = Address(request.url)
    Locality(service.home)
    async with connected(address):
        addresses.save(service.home, address)
    return await sync(service, Sync())


@operation(StopSync)
async def stop(service: Service, request: StopSync) -> Stopped:
    was_set = addresses.remove(service.home)
    async with _turn:  # so that nothing leaves once this has answered
        return {"status": "stopped" if was_set else "not set up"}


@operation(Sync)
async def sync(service: Service, request: Sync) -> Synced:
    await asyncio.shield(service.drainer.request())
    if (answer := await _sync_if_set_up(service)) is None:
        raise Refused("no replica is set up; run `engram sync setup postgresql://...`")
    await service.eraser.finish()
    return answer


@job("sync", every_seconds=30)
async def keep_in_sync(service: Service) -> None:
    with suppress(EngramError):  # kept with the cursor, from where `status` shows it
        await _sync_if_set_up(service)


@eraser
async def pass_on_purges(service: Service, erasure: Erasure) -> None:
    service.jobs[keep_in_sync].request()


@out_of_reach
def other_machines(home: Home) -> list[str]:
    if not addresses.is_set(home):
        return []
    return [
        "the replica and each other home, until they have synced",
        "the replica's dumps and write-ahead log",
    ]


@report
def lag(home: Home) -> Report:
    if (address := addresses.load(home)) is None:
        return {}
    try:
        with closing(log_format.open_for_reading(home.log)) as log:
            cursor = Cursor.read(log)
            position = log_format.position(log)
    except (apsw.Error, EngramError):  # the log's own trouble is reported already
        return {}
    age = max(time.time() - clock.seconds(cursor.synced), 0) if cursor.synced else None
    state = "offline" if cursor.offline else "failing" if cursor.error else "ok"
    pending = position - cursor.pushed
    last = "never synced" if age is None else f"synced {_span(age)} ago"
    trouble = "" if state == "ok" else f"{state}, "
    section: SyncState = {
        "replica": str(address),
        "state": state,
        "pending": pending,
        "row": cursor.pulled,
        "synced": cursor.synced,
        "lag_seconds": None if age is None else round(age, 1),
        "error": cursor.error,
        "summary": f"{trouble}{plural(pending, 'event')} behind, {last} with {address}",
    }
    return {"sync": section, "problems": _problems(home, cursor, age)}


async def _sync_if_set_up(service: Service) -> Synced | None:
    async with _turn:
        if (address := addresses.load(service.home)) is None:
            return None
        before = service.log.position
        try:
            return await synchronise(service, address)
        finally:
            if service.log.position != before and not service.stopping.is_set():
                service.eraser.request()


def _problems(home: Home, cursor: Cursor, age: float | None) -> list[Problem]:
    found = []
    if cursor.error and not (cursor.offline and (age or 0) < _LONG_OFFLINE_SECONDS):
        remedy = "writes are safe here; mend that and run `engram sync`, or `engram sync off`"
        found.append(problem(f"sync is stuck: {cursor.error}", remedy))
    if cursor.skipped:
        remedy = "empty the table engram_events; the homes then fill it again"
        found.append(problem(f"{cursor.skipped} rows of the replica are not events", remedy))
    if addresses.is_exposed(home):
        remedy = f"run `chmod 600 {home.path('sync.json')}`"
        found.append(problem("other users may be able to read the replica's password", remedy))
    return found


def _span(seconds: float) -> str:
    for unit, length in (("d", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds // length:.0f} {unit}"
    return f"{seconds:.0f} s"
