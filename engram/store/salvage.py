"""Reading events out of a log that SQLite can no longer open or walk.

A zeroed header or root page hides every row from SQLite, and its `.recover` is not in the library
that apsw ships. So this reads the leaf pages themselves, as https://sqlite.org/fileformat2.html
lays them out, and keeps each row that has the shape of an event.
"""

from __future__ import annotations

import os
import struct
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice

import orjson

from buffer.errors import Refused
from buffer.wire import Json
from engram.store import checksums, foreign
from engram.store.log_format import PAGE, PAGE_CHARACTERS

_PAGE_BYTES = 4096  # SQLite's default, which Engram never changes
_TABLE_LEAF = b"\x0d"
_MOST_LOCAL = _PAGE_BYTES - 35
_LEAST_LOCAL = (_PAGE_BYTES - 12) * 32 // 255 - 23
_LARGEST_ROW = 16 * 1024 * 1024
_WAL_HEADER, _FRAME_HEADER = 32, 24
_INTEGER_BYTES = {0: 0, 1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8, 8: 0, 9: 0}
_UNREADABLE = (ValueError, LookupError, struct.error, Refused)

Place = tuple[int, int]  # of a page: a file descriptor and an offset


def pages(path: str) -> Iterator[list[Json]]:
    """The events that are whole in the file or its WAL, in log order. One may come twice."""
    with ExitStack() as files:
        main, wal = (
            files.enter_context(open(name, "rb")).fileno() if os.path.exists(name) else None
            for name in (path, f"{path}-wal")
        )
        source = _Pages(main, wal)
        page: list[Json] = []
        size = 0
        for place in source.leaves():
            for event, length in source.events_on(place):
                page.append(event)
                size += length
            if len(page) >= PAGE or size > PAGE_CHARACTERS:
                yield page
                page, size = [], 0
        if page:
            yield page


class _Pages:
    def __init__(self, main: int | None, wal: int | None) -> None:
        self._every: list[Place] = []
        self._latest: dict[int, Place] = {}
        if main is not None:
            self._every = [(main, at) for at in range(0, os.fstat(main).st_size, _PAGE_BYTES)]
            self._latest = dict(enumerate(self._every, 1))
        if wal is not None:
            self._add_frames(wal)

    def leaves(self) -> list[Place]:
        """By the position of their first row."""
        found = []
        for place in self._every:
            page = _read(place)
            for cell in islice(_cells(page), 1):
                try:
                    found.append((_varint(page, _varint(page, cell)[1])[0], place))
                except IndexError:
                    found.append((0, place))
        return [place for _, place in sorted(found)]

    def events_on(self, place: Place) -> Iterator[tuple[Json, int]]:
        page = _read(place)
        for cell in _cells(page):
            try:
                row = self._row(page, cell)
                yield _event(row), len(row)
            except _UNREADABLE:  # damaged, or a row of another table
                continue

    def _add_frames(self, wal: int) -> None:
        """Frames with another salt are left over from before the last checkpoint."""
        current = None
        for at in range(_WAL_HEADER, os.fstat(wal).st_size, _FRAME_HEADER + _PAGE_BYTES):
            number, salt = struct.unpack_from(">I4x8s", _read((wal, at)))
            if number and salt == (current := current or salt):
                self._latest[number] = wal, at + _FRAME_HEADER
                self._every.append(self._latest[number])

    def _row(self, page: bytes, cell: int) -> bytes:
        size, at = _varint(page, cell)
        _, at = _varint(page, at)
        if size <= _MOST_LOCAL:
            return page[at : at + size]
        if size > _LARGEST_ROW:
            raise ValueError("no event is this large")
        local = _LEAST_LOCAL + (size - _LEAST_LOCAL) % (_PAGE_BYTES - 4)
        local = local if local <= _MOST_LOCAL else _LEAST_LOCAL
        row = bytearray(page[at : at + local])
        (following,) = struct.unpack_from(">I", page, at + local)
        while len(row) < size:
            overflow = _read(self._latest[following])
            (following,) = struct.unpack_from(">I", overflow)
            row += overflow[4:]
        return bytes(row[:size])


def _read(place: Place) -> bytes:
    descriptor, offset = place
    try:
        return os.pread(descriptor, _PAGE_BYTES, offset).ljust(_PAGE_BYTES, b"\0")
    except OSError:  # a bad sector costs only its own page
        return bytes(_PAGE_BYTES)


def _cells(page: bytes) -> tuple[int, ...]:
    count = int.from_bytes(page[3:5])
    if page[:1] != _TABLE_LEAF or 8 + 2 * count > _PAGE_BYTES:
        return ()
    return struct.unpack_from(f">{count}H", page, 8)


def _varint(data: bytes, at: int) -> tuple[int, int]:
    """A number of up to 56 bits, and where it ends."""
    value = 0
    for end in range(at, at + 8):
        value = value << 7 | data[end] & 0x7F
        if data[end] < 0x80:
            break
    return value, end + 1


def _event(row: bytes) -> Json:
    header_end, at = _varint(row, 0)
    start = header_end
    columns: list[str | int] = []
    while at < header_end:
        serial_type, at = _varint(row, at)
        is_text = serial_type >= 13
        end = start + ((serial_type - 13) // 2 if is_text else _INTEGER_BYTES[serial_type])
        raw, start = row[start:end], end
        columns.append(raw.decode() if is_text else int.from_bytes(raw) or int(serial_type == 9))
    _, id_, event_type, version, time, memory, body, *checksum = columns  # format 1 has none
    if checksum not in ([], [checksums.of((id_, event_type, version, time, memory or None, body))]):
        raise ValueError("the row does not match its checksum")
    event = {"id": id_, "type": event_type, "v": version, "time": time}
    return foreign.checked(event | {"body": orjson.loads(str(body))})
