"""Clearing redacted secrets and purged projects from what scans and the shell hook have noted."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Collection
from typing import TYPE_CHECKING

from buffer.home import Home
from buffer.project import place_of
from emitters.shell import record
from engram.service.purged_projects import mentions
from engram.service.redacting import clear_own_files
from engram.service.registry import Erasure, eraser
from scanners import ledger, schedule

if TYPE_CHECKING:
    from engram.service.core import Service


@eraser
async def erase(service: Service, erasure: Erasure) -> None:
    if erasure.projects:
        await asyncio.to_thread(_clear_projects, service.home, erasure.projects)
    await clear_own_files(service.home, _clear_failure, ledger.clear_redacted, _clear_reports)


def _clear_failure(home: Home) -> None:
    if failure := record.last_failure(home):
        record.keep_failure(home, failure)


def _clear_reports(home: Home) -> None:
    if home.holds_redacted([each["errors"] for each in schedule.reports(home).values()]):
        schedule.keep_reports(home, [])


def _clear_projects(home: Home, names: Collection[str]) -> None:
    """Forgetting where scans have been costs only reading something again."""
    if not os.path.exists(home.path("scans", "ledger.db")):
        return
    with ledger.opened(home, dry_run=False, on_wait=lambda: None) as notes:
        roots = [
            root
            for root in notes.folders()
            if any(str(ref).casefold() in names for ref in (place_of(root) or {}).values())
        ]
        notes.drop_mentions(mentions([*names, *roots]))
