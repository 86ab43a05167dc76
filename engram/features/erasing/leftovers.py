"""Clearing redacted secrets from the small files that were written without the daemon."""

from __future__ import annotations

import asyncio
import os
from contextlib import suppress
from typing import TYPE_CHECKING

from buffer import durable
from buffer.errors import Refused
from buffer.home import Home
from emitters.shell import record
from emitters.telegram import receipts, state
from engram.features.context import conversations
from engram.service.registry import Erasure, eraser
from engram.snapshot import cache
from scanners import ledger, schedule

if TYPE_CHECKING:
    from engram.service.core import Service


@eraser
async def erase(service: Service, _: Erasure) -> None:
    if os.path.exists(service.home.redactions):
        await asyncio.to_thread(_clear, service.home)


def _clear(home: Home) -> None:
    """A damaged file must not hold up every later erasure. `redact` names one that holds it."""
    for clear in (
        _clear_notes,
        conversations.clear_redacted,
        state.clear_redacted,
        receipts.clear_redacted,
        ledger.clear_redacted,
        _clear_reports,
    ):
        with suppress(Refused):
            clear(home)


def _clear_notes(home: Home) -> None:
    durable.remove(cache.path(home))
    if failure := record.last_failure(home):
        record.keep_failure(home, failure)


def _clear_reports(home: Home) -> None:
    if home.holds_redacted([each["errors"] for each in schedule.reports(home).values()]):
        schedule.keep_reports(home, [])
