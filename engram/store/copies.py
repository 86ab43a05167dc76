"""Rolling copies of the log. The newest is topped up; each day another is begun."""

from __future__ import annotations

import os
import time
from collections.abc import Collection
from contextlib import closing, suppress
from typing import Any

import apsw
import orjson

from buffer import durable, spool
from buffer.errors import Unavailable
from buffer.home import Home
from buffer.records import Event
from engram.store import checksums, incidents, log_format, rewrites, sqlite
from engram.store.log import listed
from engram.store.redaction import OWN_MARK
from engram.store.rewrites import Rewrites

KEPT = 3
_SECONDS_EACH = 86_400
_CLEAN_THROUGH = "clean_through"
_ROWS_AFTER = f"""
SELECT seq, id, type, v, time, memory, checksum, {checksums.verified("body")} FROM events
WHERE seq > ? ORDER BY seq LIMIT {5 * log_format.PAGE}
"""
_INSERT = """
INSERT INTO events (seq, id, type, v, time, memory, checksum, body) VALUES (?, ?, ?, ?, ?, ?, ?, ?)
"""
_UNUSABLE = (*sqlite.DAMAGE, apsw.SQLError, ValueError)

Tip = tuple[int, str | None]  # a position, and the id of the event there


def paths(home: Home) -> list[str]:
    """Oldest first. Each is named for the second in which it was begun."""
    files = spool.files_in(home.path(log_format.COPIES))
    return sorted(filter(_begun, files), key=_begun)


def strays(home: Home) -> list[str]:
    """The newest copies that may hold events which the log lacks, having lost or never had them."""
    found = []
    with closing(log_format.open_for_reading(home.log)) as log:
        for path in reversed(paths(home)):
            try:
                with closing(log_format.open_copy(path)) as copy:
                    tip = _tip(copy)
            except (*_UNUSABLE, Unavailable):
                found.append(path)
                continue
            if _holds(log, tip):
                break
            found.append(path)
            if not log_format.first_damage(path):
                break
    return found


def damaged(home: Home) -> dict[str, str]:
    """Each damaged copy, and what is wrong with it. It reads them all."""
    found = {}
    for path in paths(home):
        try:
            if damage := log_format.first_damage(path):
                found[path] = damage
        except Unavailable as error:  # the log is of our format, so its copy's number is damaged
            found[path] = checksums.damaged(path, error)
        except apsw.ReadOnlyError:  # a top-up was cut short, and the next one rolls it back
            continue
    return found


def drop(home: Home, path: str, damage: str) -> None:
    sqlite.delete(path)
    durable.sync_folder(os.path.dirname(path))
    incidents.record(home, f"{damage}; that copy was deleted, and the log is whole")


def refresh(home: Home, *, afresh: bool) -> None:
    """An older copy goes only once the one that takes its place is complete."""
    newest = max(map(_begun, paths(home)), default=0)
    if afresh or time.time() - newest > _SECONDS_EACH:
        newest = max(int(time.time()), newest + 1)
    path = home.path(log_format.COPIES, f"log-{newest}.db")
    with closing(log_format.open_for_reading(home.log)) as log:
        if not _tip(log)[0]:
            return
        with closing(log_format.open_copy(path)) as copy:
            if not _tip(copy)[0]:
                _take_origins(copy, log)
                sqlite.set_mark(copy, _CLEAN_THROUGH, listed(_tip(log)))
            while rows := log_format.page_of(log, _ROWS_AFTER, _tip(copy)[0]):
                rows = _masked(rows, rewrites.bearing_on(log, ()))
                try:
                    with copy:
                        copy.executemany(_INSERT, rows)
                        claim_redactions(copy, _own_redactions(log))
                except _UNUSABLE as error:
                    drop(home, path, checksums.damaged(path, error))
                    raise
    for old in paths(home)[:-KEPT]:
        sqlite.delete(old)


def clean(home: Home) -> None:
    """Apply the log's purges and redactions to every copy. One too damaged for that is deleted."""
    with closing(log_format.open_for_reading(home.log)) as log:
        for path in paths(home):
            try:
                with closing(log_format.open_copy(path)) as copy:
                    _clean(copy, log)
            except (*_UNUSABLE, Unavailable) as error:
                # Then the fault is the log's, and the copy precious.
                if log_format.first_damage(home.log):
                    raise
                drop(home, path, checksums.damaged(path, error))


def own_redactions_in(path: str) -> set[str] | None:
    """Those that this home's scripts made, by a copy or a damaged log. None if it cannot say."""
    with suppress(apsw.Error), closing(sqlite.open_untouched(path)) as db:
        return _own_redactions(db)
    return None


def claim_redactions(db: apsw.Connection, ids: Collection[str] | None) -> None:
    """In a log that no daemon serves. The mark only grows, since either side may be the older."""
    held = _own_redactions(db)
    if ids is not None and (union := {*ids, *(held or ())}) != held:
        sqlite.set_mark(db, OWN_MARK, listed(union))


def _own_redactions(db: apsw.Connection) -> set[str] | None:
    with suppress(ValueError, TypeError):  # absent or damaged: marks have no checksum
        return set(orjson.loads(sqlite.mark(db, OWN_MARK)))
    return None


def _masked(rows: list[Any], redactions: Rewrites) -> list[Any]:
    """The log's own rows are masked some time after their redaction is committed."""
    if not redactions.events:
        return rows
    events = [
        Event(id=id_, type=event_type, v=version, time=stamp, body=orjson.loads(body))
        for _, id_, event_type, version, stamp, _, _, body in rows
    ]
    masked = map(checksums.row, redactions.applied(events))
    return [(*old[:6], new[6], new[5]) for old, new in zip(rows, masked, strict=True)]


def _clean(copy: apsw.Connection, log: apsw.Connection) -> None:
    done: Tip = orjson.loads(sqlite.mark(copy, _CLEAN_THROUGH) or "[0, null]")
    through, thorough = _tip(log), False
    for page in rewrites.pages(log, done[0] if _holds(log, done) else 0):
        page.apply_to(copy)
        thorough = thorough or page.thorough
    _take_origins(copy, log)
    claim_redactions(copy, _own_redactions(log))
    if thorough:  # page splits can leave copies that secure_delete does not reach
        copy.execute("VACUUM")
    sqlite.set_mark(copy, _CLEAN_THROUGH, listed(through))


def _take_origins(copy: apsw.Connection, log: apsw.Connection) -> None:
    """Without the refs that the log has dropped, which are those of purged projects."""
    with copy:
        held = (set(db.execute(rewrites.SELECT_ORIGINS)) for db in (copy, log))
        copy.executemany("DELETE FROM origins WHERE project = ?", set.difference(*held))
        origins = log.execute("SELECT * FROM origins")
        copy.executemany("INSERT OR IGNORE INTO origins VALUES (?, ?, ?)", origins)


def _tip(db: apsw.Connection) -> Tip:
    found = sqlite.rows(db, "SELECT seq, id FROM events ORDER BY seq DESC LIMIT 1")
    return found[0] if found else (0, None)


def _holds(log: apsw.Connection, tip: Tip) -> bool:
    return bool(sqlite.value(log, "SELECT id FROM events WHERE seq = ?", tip[0]) == tip[1])


def _begun(path: str) -> int:
    stamp = os.path.basename(path).removeprefix("log-").removesuffix(".db")
    return int(stamp) if stamp.isdecimal() else 0
