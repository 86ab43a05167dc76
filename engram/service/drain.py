"""Moving the spool into the log. A file goes only once its events are committed."""

from __future__ import annotations

import asyncio
import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import orjson

from buffer import durable, spool
from buffer.errors import Refused
from buffer.events import check_stamp
from buffer.home import Home
from buffer.observation import apply_policy, check_draft
from buffer.records import Draft
from engram.store.writer import Writer

_DRAFTS_A_COMMIT = 2000
_BYTES_A_COMMIT = 16 * 1024 * 1024
_ABANDONED_AFTER_SECONDS = 600

Finished = tuple[str, str | None]  # a file that was read to its end, and what was wrong with it


async def drain(home: Home, writer: Writer) -> None:
    batches = _batches(home)
    while batch := await asyncio.to_thread(next, batches, None):
        drafts, finished = batch
        if drafts:
            await writer.submit(drafts, late=True)
        await asyncio.to_thread(_retire, home, finished)


def _half_written(home: Home) -> list[str]:
    return [path for path in spool.files_in(home.spool) if path.endswith(durable.PARTIAL_SUFFIX)]


def remove_abandoned(home: Home) -> None:
    """Files whose writers died before the rename. Those writes were never acknowledged."""
    for path in _half_written(home):
        with suppress(FileNotFoundError):
            if time.time() - os.stat(path).st_mtime > _ABANDONED_AFTER_SECONDS:
                os.unlink(path)


def edit_leftovers(home: Home, edit: Callable[[bytes], bytes]) -> None:
    """Of the files that were set aside, or abandoned half written."""
    partial = _half_written(home)
    for path in (*spool.files_in(home.rejected), *partial):
        try:
            content = Path(path).read_bytes()
        except FileNotFoundError:
            continue
        if (edited := edit(content)) == content:
            continue
        if path in partial:
            durable.remove(path)  # if its writer lives, the rename fails and it says so
        else:
            durable.write_file(path, edited)


def _batches(home: Home) -> Iterator[tuple[list[Draft], list[Finished]]]:
    drafts: list[Draft] = []
    finished: list[Finished] = []
    size = 0
    for path in spool.pending(home):
        faults: list[str] = []
        for draft in readable_drafts(path, faults):
            drafts.append(draft)
            size += len(draft["body"]["text"])
            if len(drafts) >= _DRAFTS_A_COMMIT or size >= _BYTES_A_COMMIT:
                yield drafts, finished
                drafts, finished, size = [], [], 0
        finished.append((path, faults[0] if faults else None))
    if finished:
        yield drafts, finished


def readable_drafts(path: str, faults: list[str]) -> Iterator[Draft]:
    """What can be read of a damaged file is still kept."""
    try:
        with open(path, "rb") as file:
            promised, after, number = None, None, 0
            for number, line in enumerate(file, 1):
                try:
                    value = orjson.loads(line)
                    if number == 1 and isinstance(value, dict) and "spool" in value:
                        if value["spool"] != spool.SPOOL_VERSION:
                            faults.append(f"spool format {value['spool']!r} needs a newer Engram")
                            return
                        promised = value.get("events")
                        if "after" in value:
                            check_stamp(value["after"], "the header's after")
                            after = value["after"]
                        continue
                    check_draft(value)
                    draft = apply_policy(value)[0]
                    if after:
                        draft["after"] = after
                    yield draft
                except orjson.JSONDecodeError:
                    faults.append(f"line {number} is not valid JSON")
                except Refused as refusal:
                    faults.append(f"line {number}: {refusal}")
    except OSError as error:
        faults.append(f"it cannot be read: {error.strerror}")
        return
    if promised != number - 1:
        faults.append("it is empty or cut short" if promised or not number else "it has no header")


def _retire(home: Home, finished: list[Finished]) -> None:
    for path, fault in finished:
        if fault is None:
            durable.remove(path)
        elif os.path.lexists(path):
            aside = os.path.join(home.rejected, os.path.basename(path))
            durable.write_file(aside + spool.REASON_SUFFIX, f"{fault}\n".encode(errors="replace"))
            os.replace(path, aside)
