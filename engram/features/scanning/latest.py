"""Ahead of a brief, taking in the conversation that has only just ended."""

from __future__ import annotations

import asyncio
import importlib
from functools import partial
from typing import TYPE_CHECKING

from buffer.api.context import Context
from buffer.errors import EngramError
from buffer.home import Home
from engram.service.registry import before, job
from engram.service.worker import Worker
from scanners import schedule

if TYPE_CHECKING:
    from engram.service.core import Service

_PATIENCE_SECONDS = 0.3  # a hook waits 0.425 for the daemon
_READERS = "scanners.latest"


@job("loading the readers of conversations", every_seconds=15)
async def load_readers(service: Service) -> None:
    """So that no brief waits for them, and a home without scans never holds them."""
    if _scans_are_on(service.home):
        await asyncio.to_thread(importlib.import_module, _READERS)


@before(Context)
async def see_latest(service: Service) -> None:
    """Only on demand: on the schedule, it would take the lock from the scan of every source."""
    if _scans_are_on(service.home):
        reading = Worker("reading the latest conversations", partial(_read_latest, service))
        worker = service.jobs.setdefault(_read_latest, reading)
        await asyncio.wait([worker.request()], timeout=_PATIENCE_SECONDS)


async def _read_latest(service: Service) -> None:
    """In a thread, since a process takes too long to start."""
    readers = await asyncio.to_thread(importlib.import_module, _READERS)
    await asyncio.to_thread(readers.scan_latest, service.home)


def _scans_are_on(home: Home) -> bool:
    try:
        return bool(schedule.read(home))
    except EngramError:  # the scheduled scan reports it
        return False
