"""When to read whole files in search of damage: small ones at every chance, large ones daily."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable

from buffer import durable
from buffer.home import Home
from engram.store import sqlite

_QUICKLY_READ_BYTES = 8 * 1024 * 1024
_SECONDS_BETWEEN = 86_400


def is_quick(paths: Iterable[str]) -> bool:
    return (
        sum(sqlite.size(path) + sqlite.size(f"{path}-wal") for path in paths) < _QUICKLY_READ_BYTES
    )


def is_due(home: Home, name: str) -> bool:
    """True once a day, however often the daemon starts."""
    stamp = home.path("scrubbed", name)
    if os.path.exists(stamp) and abs(time.time() - os.path.getmtime(stamp)) < _SECONDS_BETWEEN:
        return False
    durable.write_file(stamp, b"")
    return True
