"""The latest time that a home has seen, so that a clock which steps back reorders no write.

It is a hint and is not synced to the disk. Without it, writes go by their own clocks.
"""

from __future__ import annotations

import os
import time

from buffer import clock

_DIGITS = 20
_YEAR_9000 = 221_845_392_000_000_000  # a stamp has four digits for the year


def take_turn(folder: str, writes: int) -> tuple[int, bool]:
    """A microsecond after every earlier write, and whether the clock is behind it."""
    now = time.time_ns() // 1000
    turn = _advance(folder, now, writes)
    return turn, turn > now


def note(folder: str, stamp: str) -> None:
    _advance(folder, round(clock.seconds(stamp) * 1e6), 0)


def _advance(folder: str, to: int, at_least: int) -> int:
    try:
        descriptor = os.open(os.path.join(folder, "latest-time"), os.O_RDWR | os.O_CREAT, 0o600)
        try:
            held = os.pread(descriptor, _DIGITS, 0)
            to = max(to, int(held) + at_least if held.isdigit() and int(held) < _YEAR_9000 else 0)
            os.pwrite(descriptor, b"%0*d" % (_DIGITS, to), 0)
        finally:
            os.close(descriptor)
    except OSError:  # the write itself says what is wrong with the disk
        pass
    return to
