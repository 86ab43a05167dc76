"""The latest time that a home has seen, so that a clock which steps back reorders no write.

It is a hint and is not synced to the disk. Without it, writes go by their own clocks.
"""

from __future__ import annotations

import os
import time

from buffer import clock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from buffer.records import Draft, Saved

_DIGITS = 20
_SLACK_SECONDS = 300  # homes' clocks differ a little, and a write can be a while on its way
_YEAR_9000 = 221_845_392_000_000_000  # a stamp has four digits for the year


def take_turn(folder: str, writes: int) -> tuple[int, bool]:
    """A microsecond after every earlier write, and whether the clock is behind it."""
    now = time.time_ns() // 1000
    turn = _advance(folder, now, writes)
    return turn, turn > now


def note(folder: str, stamp: str) -> None:
    _advance(folder, round(clock.seconds(stamp) * 1e6), 0)


def with_ttl_notes(folder: str, drafts: Sequence[Draft], results: list[Saved]) -> list[Saved]:
    """Tell each writer whose clock is behind by enough to cost a tenth of the ttl or more.

    The ttl is not stretched, because the later time may be the wrong one.
    """
    if not any("expires" in draft["body"] for draft in drafts):
        return results
    latest = _advance(folder, 0, 0) / 1e6
    for draft, result in zip(drafts, results, strict=True):
        if not (expires := draft["body"].get("expires")):
            continue
        written = clock.seconds(draft["time"])
        if latest - written > max(_SLACK_SECONDS, (clock.seconds(expires) - written) / 10):
            warning = (
                f"this expires at {expires[:19]}Z, but the clock is behind a write dated "
                f"{clock.stamp(latest)[:19]}Z; if the clock is wrong, set it and save this again"
            )
            result["note"] = "; ".join(filter(None, (result.get("note"), warning)))
    return results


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
