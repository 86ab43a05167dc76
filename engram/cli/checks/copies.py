"""The rolling copies, which matter only on the day that the log is damaged."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from buffer.api.upkeep import VerifyCopies
from buffer.errors import EngramError
from buffer.home import Home
from engram import connection
from engram.cli.checks import Finding, passed
from engram.service.registry import problem
from engram.store import copies


def check(home: Home) -> Iterator[Finding]:
    if damaged := copies.damaged(home):
        with suppress(EngramError):  # the check of the store says why no daemon can
            connection.ask(home, VerifyCopies(), timeout=None)
        damaged = copies.damaged(home)
    for damage in damaged.values():
        yield problem(damage, "the daemon replaces that copy once the log itself is whole")
    if (paths := copies.paths(home)) and not damaged:
        yield passed(f"the log's rolling copies are whole ({len(paths)})")
