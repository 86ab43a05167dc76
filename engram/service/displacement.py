"""When `log.db` is replaced, or goes back in time, no write is lost unreported."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Iterator
from contextlib import suppress

import apsw

from buffer import durable
from buffer.errors import EngramError
from buffer.home import Home
from buffer.records import Event
from engram.index import remains
from engram.service.repair import Outcome
from engram.store import acknowledged, copies, log_format, salvage, sqlite
from engram.store.lineage import VERSION_TYPES
from engram.store.log import Log
from engram.store.writer import Writer


async def set_aside(home: Home, log: Log) -> None:
    """Copy out the log that only this process can still see."""
    partial = home.path(log_format.DISPLACED + durable.PARTIAL_SUFFIX)
    durable.remove(partial)
    await log.rows("VACUUM INTO ?", partial)
    with open(partial, "rb") as copy:
        durable.sync(copy.fileno())
    os.replace(partial, home.path(log_format.DISPLACED))
    durable.sync_folder(home.root)
    # Pages left in the WAL would be applied to the file that has taken the log's name.
    await log.rows("PRAGMA wal_checkpoint(TRUNCATE)")


async def take_back(home: Home, log: Log, writer: Writer) -> None:
    """Before the first answer, or a log that went back in time would show what was purged since."""
    expected, found = log_format.expected_position(home.log), log.position
    displaced = home.path(log_format.DISPLACED)
    await take_from_copy(displaced, log, writer)
    with suppress(EngramError, apsw.Error):  # the copies' job tries again, and reports it
        for stray in await asyncio.to_thread(copies.strays, home):
            await take_from_copy(stray, log, writer)
    if log.position < expected:
        await _take(remains.pages(home.index, expected), writer)
    if missing := max(expected, log.position) - found:
        fault = f"{home.log} lacked {missing:,} events"
        Outcome(fault, expected, {"file": log.position}).report(home)
    sqlite.delete(displaced)
    acknowledged.note(home.log, log.position)


async def take_from_copy(path: str, log: Log, writer: Writer) -> None:
    """A log that lost its WAL, or was replaced by an older one, is whole but short of events."""
    if own := await asyncio.to_thread(copies.own_redactions_in, path):
        async with writer.exclusive():  # first, or they would arrive as another home's
            await log.claim_redactions(own)
    await _take(salvage.pages(path), writer)


async def _take(pages: Iterator[list[Event]], writer: Writer) -> None:
    blank: set[str] = set()  # what this home has erased stays so, whoever it was that purged
    while page := await asyncio.to_thread(next, pages, None):
        versions = (event for event in page if event["type"] in VERSION_TYPES)
        blank.update(event["id"] for event in versions if "text" not in event["body"])
        async with writer.exclusive() as appender:
            await appender.append(page, erasing=blank)
