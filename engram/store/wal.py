"""A database's write-ahead log, as https://sqlite.org/fileformat2.html lays it out.

SQLite takes the first frame that fails its checksum for the end of an unfinished commit, and
silently drops all that follow. It overwrites them as soon as anything writes.
"""

from __future__ import annotations

import os
import struct
from contextlib import closing
from typing import NamedTuple

import apsw

from engram.store import sqlite

PAGE_BYTES = 4096  # SQLite's default, which Engram never changes
_HEADER, _FRAME_HEADER = 32, 24
_FRAME = _FRAME_HEADER + PAGE_BYTES


class Frame(NamedTuple):
    number: int  # from 1
    page: int
    offset: int  # of the page's content
    commits: bool


def frames(descriptor: int) -> list[Frame]:
    """Sound or not. Those with other salts are left over from before the last checkpoint."""
    places = range(_HEADER, os.fstat(descriptor).st_size - _FRAME + 1, _FRAME)
    headers = [struct.unpack(">4I", read(descriptor, at, 16)) for at in places]
    salts = [header[2:] for header in headers if any(header[2:])]
    stated = struct.unpack(">2I", read(descriptor, 16, 8))
    ours = stated if stated in salts[:2] or not salts else salts[0]
    return [
        Frame(number, page, at + _FRAME_HEADER, bool(size))
        for number, (at, (page, size, one, other)) in enumerate(
            zip(places, headers, strict=True), 1
        )
        if one == ours[0] or other == ours[1]  # a checkpoint changes both, and damage one
    ]


def is_broken(path: str) -> bool:
    """Whether SQLite drops a commit that was finished, as each is that has another after it."""
    if not sqlite.size(f"{path}-wal"):
        return False
    with open(f"{path}-wal", "rb") as file:
        commits = [frame.number for frame in frames(file.fileno()) if frame.commits]
    if len(commits) < 2:
        return False
    try:
        with closing(sqlite.open_readonly(path)) as db:  # which cannot checkpoint as it closes
            accepted: int = sqlite.rows(db, "PRAGMA wal_checkpoint(NOOP)")[0][1]
    except (apsw.Error, ValueError):  # whoever opens the file next meets that, and reports it
        return False
    return accepted < commits[-2]


def read(descriptor: int, offset: int, length: int = PAGE_BYTES) -> bytes:
    try:
        return os.pread(descriptor, length, offset).ljust(length, b"\0")
    except OSError:  # a bad sector costs only its own page
        return bytes(length)
