"""The snapshot, taken again once it is a minute old."""

from __future__ import annotations

import time

from buffer import clock, cycles, state_file
from buffer.errors import Refused
from buffer.home import Home
from buffer.project import find_repository
from buffer.wire import Json

LIFETIME_SECONDS = 60


def snapshot(home: Home, folder: str, *, fresh: bool = False) -> Json:
    """Cycles are read each time, so that one that has ended or expired is never shown."""
    repository = find_repository(folder)
    root = repository.root if repository else None
    cached = None if fresh else _read(home, root)
    cached = cached or _take(home, root)
    stamp = {"at": clock.stamp(cached["at"]), "age_seconds": round(time.time() - cached["at"], 1)}
    return {**stamp, **cached["facts"], "cycles": cycles.live(home)}


def path(home: Home) -> str:
    return home.path("snapshot.json")


def _read(home: Home, root: str | None) -> Json | None:
    def if_fresh(cached: Json) -> Json | None:
        fresh = cached["for"] == ascii(root) and 0 <= time.time() - cached["at"] < LIFETIME_SECONDS
        return cached if fresh else None

    try:
        return state_file.read(path(home), if_fresh, "it is made anew")
    except (OSError, Refused):  # it is only a cache
        return None


def _take(home: Home, root: str | None) -> Json:
    from buffer import policy
    from engram.snapshot.facts import gather

    taken = {"at": time.time()}
    found = policy.scrub({"for": ascii(root), "facts": gather(home, root)})[0]
    stored: Json = taken | found
    try:
        if not home.holds_redacted([root, found]):
            state_file.write(path(home), stored)
    except OSError:  # a full disk is just when a snapshot is wanted
        pass
    return stored | {"facts": home.without_redacted(found["facts"])}
