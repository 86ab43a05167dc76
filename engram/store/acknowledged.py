"""How far the log had got, kept outside it: a log that lost its last commits looks whole.

The note follows each commit and is never synced, so after a power cut it is only a lower bound.
"""

from __future__ import annotations

import os
from zlib import crc32

SUFFIX = "-position"


def position(log_path: str) -> int:
    try:
        with open(log_path + SUFFIX, "rb") as file:
            note = file.read(64)
        noted = int(note[:20])
    except (OSError, ValueError):
        return 0
    return noted if note == _encoded(noted) else 0


def note(log_path: str, position: int) -> None:
    try:
        descriptor = os.open(log_path + SUFFIX, os.O_WRONLY | os.O_CREAT, 0o600)
        try:
            os.write(descriptor, _encoded(position))
        finally:
            os.close(descriptor)
    except OSError:  # the write itself is safe, and must be answered
        pass


def _encoded(position: int) -> bytes:
    return b"%020d %08x\n" % (position, crc32(b"%d" % position))
