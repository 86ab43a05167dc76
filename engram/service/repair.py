"""Rebuilding a damaged log from what is left of it and from its copies. No daemon may run."""

from __future__ import annotations

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

import apsw

from buffer import clock, durable, locks
from buffer.errors import Unavailable
from buffer.home import Home
from buffer.wire import Json
from engram.store import checksums, copies, log_format, rewrites, salvage, sqlite
from engram.store.rewrites import Rewrites

# SQLite's own check passes a page that was zeroed in the middle of a text.
_MALFORMED = f"SELECT seq FROM events WHERE NOT {checksums.IS_SOUND} LIMIT 1"
_HOME_TABLES = {"origins": "?, ?, ?", "repeats": "?, ?"}


def fault(home: Home) -> str | None:
    """What is wrong with the log, by a closer look than the daemon takes. It reads every row."""
    try:
        if not log_format.exists(home.log):
            return None
        with closing(log_format.open_for_reading(home.log)) as log:
            if not log.pragma("user_version"):  # a first start that was cut short
                return None
            found = sqlite.value(log, "PRAGMA integrity_check(1)")
            if found == "ok" and (position := sqlite.value(log, _MALFORMED)):
                found = f"event {position} cannot be read"
    except log_format.Lost as error:
        return str(error)
    except (*sqlite.DAMAGE, apsw.SQLError, apsw.IOError) as error:
        found = str(error)
    return None if found == "ok" else f"{home.log} is damaged ({' '.join(found.split())})"


def rebuild(home: Home) -> Json:
    """Put a new log in place. If this is cut short, nothing is lost and it can be run again."""
    with _keeping_daemons_out(home):
        indexed = log_format.indexed_events(home.root)
        building = home.path(f"log.db{durable.PARTIAL_SUFFIX}")
        sqlite.delete(building)
        try:
            with closing(log_format.open_copy(building)) as log:
                # Copies first: of two readings of one event, the first stays.
                from_copies = sum(_take(log, path) for path in reversed(copies.paths(home)))
                files = [home.log, *(os.path.join(each, "log.db") for each in set_aside(home))]
                from_file = sum(_take(log, path) for path in files)
                for page in rewrites.pages(log):
                    page.apply_to(log)
            kept = _set_log_aside(home)
            sqlite.delete(home.index)
            os.replace(building, home.log)
        except apsw.Error as error:
            raise Unavailable(f"the repair failed, and changed nothing: {error}") from error
        finally:
            sqlite.delete(building)
        durable.sync_folder(home.root)
        durable.remove(home.start_failure)
    return {"copies": from_copies, "file": from_file, "indexed": indexed, "kept": kept}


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
            if _may_hold_erased_text(folder, log):
                shutil.rmtree(folder)
                durable.sync_folder(os.path.dirname(folder))


def _may_hold_erased_text(folder: str, log: apsw.Connection) -> bool:
    repaired = clock.stamp(int(os.path.basename(folder)) / 1e6)
    born = "SELECT min(time) FROM events WHERE memory = ?"
    for page in rewrites.pages(log):
        later = Rewrites(event for event in page.events if event["time"] > repaired)
        births = (sqlite.value(log, born, memory) for memory in later.tombstones)
        if later.redactions or any(birth <= repaired for birth in births):
            return True
    return any(
        rewrites.bearing_on(log, rewrites.memories_of(events)).changed(events)
        for events in salvage.pages(os.path.join(folder, "log.db"))
    )


def _take(log: apsw.Connection, path: str) -> int:
    count = "SELECT count(*) FROM events"
    before: int = sqlite.value(log, count)
    with log:
        for page in salvage.pages(path):
            sqlite.rows(log, checksums.INSERT, checksums.rows(page))
    for table, values in _HOME_TABLES.items():
        with suppress(apsw.Error, ValueError), closing(sqlite.open_untouched(path)) as source, log:
            rows = source.execute(f"SELECT * FROM {table}")
            log.executemany(f"INSERT OR IGNORE INTO {table} VALUES ({values})", rows)
    return int(sqlite.value(log, count)) - before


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
    if (lock := locks.take(home.lock)) is None:
        raise Unavailable(f"a daemon or another repair holds {home.root}; try again")
    try:
        os.ftruncate(lock, 0)  # with no pid there, `engram stop` cannot cut the repair short
        yield
    finally:
        os.close(lock)
