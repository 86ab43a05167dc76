"""Chats that are kept whole: in a JSON file, or in a database that holds many."""

from __future__ import annotations

import io
import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from buffer.errors import Refused
from buffer.records import Foreign
from scanners import files
from scanners.keys import fingerprint
from scanners.records import Cursor, Record, Unit, each


def in_file(path: str, cursor: Cursor, chat: Callable[[Any], Iterable[Record]]) -> Iterator[Record]:
    cursor.repeats = {}
    return each([files.whole_json(path)], chat)


def in_database(
    path: str,
    thread: str,
    state: object,
    chat: Callable[[], Iterable[Record]],
    modified: float | None = None,
) -> Unit:
    """It is read again when its `state` changes."""

    def read(cursor: Cursor) -> Iterator[Record]:
        cursor.repeats = {}
        return each([chat], lambda records: records())

    return Unit(f"{path}#{thread}", fingerprint(state), read, modified or os.path.getmtime(path))


def unpacked(packed: bytes) -> Foreign:
    """JSON that is compressed with Zstandard."""
    with files.decompressed(io.BytesIO(packed)) as file:
        content = file.read(files.LARGEST_WHOLE_FILE + 1)
    if len(content) > files.LARGEST_WHOLE_FILE:
        raise Refused(f"it unpacks to over the limit of {files.LARGEST_WHOLE_FILE >> 20} MiB")
    return dict(files.parse(content))
