"""Drafts waiting for the daemon: one file a save, named so that files sort in their order."""

from __future__ import annotations

import os
import time

from buffer import clock, durable, latest_time, wire

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from buffer.api.status import SpoolState
    from buffer.home import Home
    from buffer.records import Draft

SPOOL_VERSION = 1
SUFFIX = ".jsonl"
REASON_SUFFIX = ".reason"


def write(home: Home, drafts: Sequence[Draft]) -> None:
    """Save drafts that have passed the policy, all or none."""
    header: dict[str, int | str] = {"spool": SPOOL_VERSION, "events": len(drafts)}
    durable.make_folder(home.spool)
    turn, behind = latest_time.take_turn(home.root, len(drafts))
    if behind:
        header["after"] = clock.stamp(turn / 1e6)
    name = f"{turn * 1000:020d}-{drafts[0]['id'][:8]}{SUFFIX}"
    lines = (f"{wire.dumps(line)}\n".encode(errors="replace") for line in (header, *drafts))
    durable.write_file(os.path.join(home.spool, name), lines)


def pending(home: Home) -> list[str]:
    """Paths of the waiting files, oldest first."""
    return [path for path in files_in(home.spool) if not os.path.basename(path).startswith(".")]


def rejected(home: Home) -> list[str]:
    return [path for path in files_in(home.rejected) if not path.endswith(REASON_SUFFIX)]


def summary(home: Home) -> SpoolState:
    """`pending` counts files, so that it costs one listing however large they are."""
    waiting = pending(home)
    oldest = 0.0
    if waiting:
        try:
            oldest = max(time.time() - os.stat(waiting[0]).st_mtime, 0)
        except FileNotFoundError:  # drained just now
            pass
    return {
        "pending": len(waiting),
        "oldest_seconds": round(oldest, 1),
        "rejected": len(rejected(home)),
    }


def files_in(folder: str) -> list[str]:
    try:
        with os.scandir(folder) as entries:
            return sorted(entry.path for entry in entries if entry.is_file())
    except FileNotFoundError:
        return []
