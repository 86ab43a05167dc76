"""Reading the conversations that went on since the last scan, for a brief that cannot wait."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from buffer.home import Home
from scanners import ledger, schedule, sources
from scanners.intake import Intake
from scanners.machine import Machine
from scanners.records import Unit
from scanners.report import Report

_CHATS = {name: sources.module(name) for name in sources.AGENTS}
_LATELY = 3600


class _ScanUnderWay(Exception):
    pass


def scan_latest(home: Home) -> None:
    """What cannot be read keeps its cursor, so the scheduled scan meets and reports it."""
    wanted = schedule.read(home)
    with suppress(_ScanUnderWay), ledger.opened(home, dry_run=False, on_wait=_leave_it) as book:
        intake = Intake(home, book, lambda _: None)
        for name in (each for each in _CHATS if each in wanted):
            machine = Machine(wanted[name], book.folders, intake.excludes)
            intake.take(Report(name), partial(_changed_lately, name, machine))


def _leave_it() -> None:
    raise _ScanUnderWay


def _changed_lately(name: str, machine: Machine) -> Iterator[Unit]:
    since = time.time() - _LATELY
    for unit in _CHATS[name].units(machine):  # a database's own time lags behind its journal's
        if unit.modified > since or os.path.exists(f"{unit.pointer}-wal"):
            yield unit
