"""Reading rows out of a file that SQLite can no longer open or walk.

A zeroed header or root page hides every row from SQLite, and its `.recover` is not in the library
that apsw ships. So this reads the leaf pages themselves, as https://sqlite.org/fileformat2.html
lays them out. Which table a row belongs to must be told from its shape.
"""

from __future__ import annotations

import os
import struct
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice

from engram.store import sqlite, wal
from engram.store.wal import PAGE_BYTES

_TABLE_LEAF = b"\x0d"
_LARGEST_ROW = 16 * 1024 * 1024
_NUMBER_BYTES = {0: 0, 1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8, 7: 8, 8: 0, 9: 0}
_UNREADABLE = (ValueError, LookupError, struct.error)

Place = tuple[int, int]  # of a page: a file descriptor and an offset
Value = str | int | float | None


def every(path: str) -> Iterator[list[Value]]:
    """From the file and each frame of its WAL, by rowid. A row may come in several states."""
    return _rows(path, summed=False)


def of_sound_pages(path: str) -> Iterator[list[Value]]:
    """From the latest state of each page, in a file made with `sqlite.sum_pages`."""
    return _rows(path, summed=True)


def _rows(path: str, *, summed: bool) -> Iterator[list[Value]]:
    with ExitStack() as files:
        main, frames = (
            files.enter_context(open(name, "rb")).fileno() if os.path.exists(name) else None
            for name in (path, f"{path}-wal")
        )
        source = _Pages(main, frames, summed)
        for place in source.leaves():
            yield from source.rows_on(place)


class _Pages:
    def __init__(self, main: int | None, frames: int | None, summed: bool) -> None:
        self._summed = main if summed else None
        self._usable = PAGE_BYTES - (sqlite.SUM_BYTES if summed else 0)
        self._every: list[Place] = []
        if main is not None:
            self._every = [(main, at) for at in range(0, os.fstat(main).st_size, PAGE_BYTES)]
        self._latest = dict(enumerate(self._every, 1))
        if frames is not None:
            for frame in wal.frames(frames):
                self._latest[frame.page] = frames, frame.offset
                self._every.append(self._latest[frame.page])
        if summed:
            self._every = list(self._latest.values())

    def leaves(self) -> list[Place]:
        """By the position of their first row."""
        found = []
        for place in self._every:
            page = wal.read(*place)
            for cell in islice(_cells(page), 1):
                try:
                    found.append((_varint(page, _varint(page, cell)[1])[0], place))
                except IndexError:
                    found.append((0, place))
        return [place for _, place in sorted(found)]

    def rows_on(self, place: Place) -> Iterator[list[Value]]:
        page = self._read(place)
        for cell in _cells(page):
            try:
                yield _values(self._row(page, cell))
            except _UNREADABLE:
                continue

    def _read(self, place: Place) -> bytes:
        page = wal.read(*place)
        return bytes(PAGE_BYTES) if place[0] == self._summed and not _adds_up(page) else page

    def _row(self, page: bytes, cell: int) -> bytes:
        most, least = self._usable - 35, (self._usable - 12) * 32 // 255 - 23
        size, at = _varint(page, cell)
        _, at = _varint(page, at)
        if size <= most:
            return page[at : at + size]
        if size > _LARGEST_ROW:
            raise ValueError("no row is this large")
        local = least + (size - least) % (self._usable - 4)
        local = local if local <= most else least
        row = bytearray(page[at : at + local])
        (following,) = struct.unpack_from(">I", page, at + local)
        while len(row) < size:
            overflow = self._read(self._latest[following])
            (following,) = struct.unpack_from(">I", overflow)
            row += overflow[4 : self._usable]
        return bytes(row[:size])


def _adds_up(page: bytes) -> bool:
    """Whether the page ends with the two running sums that cksumvfs gave it."""
    *pairs, stated = struct.iter_unpack("<2I", page)
    first = second = 0
    for one, other in pairs:
        first = first + one + second & 0xFFFFFFFF
        second = second + other + first & 0xFFFFFFFF
    return (first, second) == stated


def _cells(page: bytes) -> tuple[int, ...]:
    count = int.from_bytes(page[3:5])
    if page[:1] != _TABLE_LEAF or 8 + 2 * count > PAGE_BYTES:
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


def _values(row: bytes) -> list[Value]:
    """A row that holds a blob raises, since none that is wanted does."""
    header_end, at = _varint(row, 0)
    start = header_end
    values: list[Value] = []
    while at < header_end:
        serial_type, at = _varint(row, at)
        is_text = serial_type >= 13 and serial_type % 2
        end = start + ((serial_type - 13) // 2 if is_text else _NUMBER_BYTES[serial_type])
        raw, start = row[start:end], end
        if is_text:
            values.append(raw.decode())
        elif serial_type == 7:
            values.append(struct.unpack(">d", raw)[0])
        else:
            values.append(int.from_bytes(raw) or int(serial_type == 9) if serial_type else None)
    return values
