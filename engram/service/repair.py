"""Rebuilding a damaged log from what is left of it and from its copies. No daemon may run."""

from __future__ import annotations

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field

import apsw

from buffer import clock, durable, launch, locks
from buffer.errors import Unavailable
from buffer.home import Home
from engram.index import remains
from engram.store import (
    acknowledged,
    checksums,
    copies,
    incidents,
    log_format,
    rewrites,
    salvage,
    sqlite,
    wal,
)
from engram.store.gathering import Gathering, may_hold_erased_text

# A daemon that a writer has just started needs a moment to find that it is stopped.
_LOCK_SECONDS = 2
_MOST_NAMED = 5
_BRING_BACK = (
    "`engram sync` or `engram backup restore` brings back what a replica or a backup holds"
)


@dataclass
class Outcome:
    fault: str
    expected: int  # events that the log once had
    sources: dict[str, int] = field(default_factory=dict)  # how many more each gave
    unreadable: dict[str, str] = field(default_factory=dict)  # ids and times, with no sound reading
    indexed: int | None = None
    kept: str | None = None

    @property
    def survived(self) -> int:
        return sum(self.sources.values())

    @property
    def lost(self) -> int:
        return max(self.expected - self.survived, 0)

    @property
    def news(self) -> str:
        if not self.lost:
            return f"{self.fault}; all {self.survived:,} events were recovered"
        rows = [f"{id_[:8]} of {time}" for id_, time in self.unreadable.items()][:_MOST_NAMED]
        named = f" (damaged: {', '.join(rows)})" if rows else ""
        return f"{self.fault}; {self.lost:,} of {self.expected:,} events were lost{named}"

    def report(self, home: Home) -> None:
        incidents.record(home, self.news, _BRING_BACK if self.lost else None)


def fault(home: Home) -> str | None:
    """What is wrong with the log. It reads every row."""
    try:
        if not log_format.exists(home.log):
            return None
        if launch.daemon_pid(home) is None and (broken := _fault_of_wal(home)):
            return broken
        with closing(log_format.open_for_reading(home.log)) as log:
            if not log.pragma("user_version"):  # a first start that was cut short
                return None
        return log_format.first_damage(home.log)
    except log_format.Lost as error:
        return str(error)
    except sqlite.UNREADABLE as error:
        return checksums.damaged(home.log, error)


def mend_wal(home: Home) -> None:
    """For a starting daemon, before it opens the log and SQLite overwrites what it has dropped."""
    if log_format.exists(home.log) and (broken := _fault_of_wal(home)):
        _rebuild(home, broken)


def rebuild(home: Home, fault: str) -> Outcome:
    """Put a new log in place. If this is cut short, it can be run again."""
    with _keeping_daemons_out(home):
        return _rebuild(home, fault)


def _fault_of_wal(home: Home) -> str | None:
    if not sqlite.size(f"{home.log}-wal"):
        return None
    try:
        with closing(sqlite.open_readonly(home.log)) as log:
            found = log_format.position(log) if log_format.check_version(home.log, log) else 0
        if found >= log_format.expected_position(home.log) and not wal.is_broken(home.log):
            return None
    except sqlite.UNREADABLE as error:
        if sqlite.is_passing(error):
            raise
        return checksums.damaged(home.log, error)
    return checksums.damaged(f"{home.log}-wal", "SQLite would drop finished commits")


def _rebuild(home: Home, fault: str) -> Outcome:
    outcome = Outcome(fault, log_format.expected_position(home.log))
    outcome.indexed = log_format.indexed_events(home.root)
    building = home.path(f"log.db{durable.PARTIAL_SUFFIX}")
    sqlite.delete(building)
    try:
        with closing(log_format.open_copy(building)) as log:
            _gather(home, log, outcome)
            for page in rewrites.pages(log):
                page.apply_to(log)
        outcome.kept = _set_log_aside(home)
        sqlite.delete(home.index)
        os.replace(building, home.log)
    except apsw.Error as error:
        raise Unavailable(f"the repair failed, and changed nothing: {error}") from error
    finally:
        sqlite.delete(building)
    durable.sync_folder(home.root)
    outcome.report(home)
    acknowledged.note(home.log, outcome.survived)
    durable.remove(home.start_failure)
    return outcome


def _gather(home: Home, log: apsw.Connection, outcome: Outcome) -> None:
    """Copies first: of two readings of one event, the first stays."""
    findings = salvage.Findings()
    others = [
        home.path(log_format.DISPLACED),
        *(os.path.join(each, "log.db") for each in set_aside(home)),
    ]
    with Gathering(log) as new:
        outcome.sources = {
            "copies": sum(map(new.take_file, reversed(copies.paths(home)))),
            "file": new.take_file(home.log, findings) + sum(map(new.take_file, others)),
            "index": new.take(remains.pages(home.index, outcome.expected)),
        }
        outcome.unreadable = dict(row for row in findings.damaged.items() if not new.has(*row))
    if not acknowledged.position(home.log):
        outcome.expected = max(outcome.expected, outcome.survived + len(outcome.unreadable))


def set_aside(home: Home) -> list[str]:
    """The folders that hold damaged logs, each named for the microsecond of its repair."""
    folder = home.path(log_format.DAMAGED)
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    return [os.path.join(folder, name) for name in names if name.isdecimal()]


def drop_what_holds_erased_text(home: Home) -> None:
    """A damaged file cannot be edited, so a purge of anything that it may hold deletes it."""
    sqlite.delete(home.path(f"log.db{durable.PARTIAL_SUFFIX}"))  # of a repair that was killed
    with closing(log_format.open_for_reading(home.log)) as log:
        for folder in set_aside(home):
            repaired = clock.stamp(int(os.path.basename(folder)) / 1e6)
            if may_hold_erased_text(os.path.join(folder, "log.db"), repaired, log):
                shutil.rmtree(folder)
                durable.sync_folder(os.path.dirname(folder))


def _set_log_aside(home: Home) -> str | None:
    present = [suffix for suffix in sqlite.SUFFIXES if os.path.exists(home.log + suffix)]
    if not present:
        return None
    folder = home.path(log_format.DAMAGED, str(time.time_ns() // 1000))
    durable.make_folder(folder)
    for suffix in reversed(present):  # the log first: without its WAL it could pass for whole
        os.replace(home.log + suffix, os.path.join(folder, f"log.db{suffix}"))
    durable.sync_folder(folder)
    return folder


@contextmanager
def _keeping_daemons_out(home: Home) -> Iterator[None]:
    if (lock := locks.take(home.lock, _LOCK_SECONDS)) is None:
        raise Unavailable(f"a daemon or another repair holds {home.root}; try again")
    try:
        os.ftruncate(lock, 0)  # with no pid there, `engram stop` cannot cut the repair short
        yield
    finally:
        os.close(lock)
