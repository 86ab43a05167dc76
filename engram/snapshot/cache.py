"""The snapshot, taken again once it is a minute old."""

from __future__ import annotations

import time

from buffer import clock, cycles, state_file
from buffer.errors import Refused
from buffer.home import Home
from buffer.project import find_repository
from buffer.records import Foreign
from engram.snapshot.shapes import Facts, Snapshot

LIFETIME_SECONDS = 60


def snapshot(home: Home, folder: str, *, fresh: bool = False) -> Snapshot:
    """Cycles are read each time, so that one that has ended or expired is never shown."""
    repository = find_repository(folder)
    root = repository.root if repository else None
    cached = None if fresh else _read(home, root)
    at, facts = cached or _take(home, root)
    age = round(time.time() - at, 1)
    return {"at": clock.stamp(at), "age_seconds": age, **facts, "cycles": cycles.live(home)}


def _read(home: Home, root: str | None) -> tuple[float, Facts] | None:
    def if_fresh(cached: Foreign) -> tuple[float, Facts] | None:
        fresh = cached["for"] == ascii(root) and 0 <= time.time() - cached["at"] < LIFETIME_SECONDS
        return (cached["at"], cached["facts"]) if fresh else None

    try:
        return state_file.read(home.snapshot, if_fresh, "it is made anew")
    except (OSError, Refused):  # it is only a cache
        return None


def _take(home: Home, root: str | None) -> tuple[float, Facts]:
    from buffer import policy
    from engram.snapshot.facts import gather

    at = time.time()
    found = policy.scrub({"for": ascii(root), "facts": gather(home, root)})[0]
    try:
        if not home.holds_redacted([root, found]):
            state_file.write(home.snapshot, {"at": at, **found})
    except OSError:  # a full disk is just when a snapshot is wanted
        pass
    return at, home.without_redacted(found["facts"])
