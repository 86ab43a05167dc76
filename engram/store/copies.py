"""Rolling copies of the log. The newest is topped up; each day another is begun."""

from __future__ import annotations

import os
import time
from contextlib import closing
from typing import Any

import apsw
import orjson

from buffer import durable, spool
from buffer.home import Home
from engram.store import checksums, log_format, rewrites, sqlite
from engram.store.rewrites import Rewrites

KEPT = 3
_SECONDS_EACH = 86_400
_ROWS_AFTER = f"""
SELECT seq, id, type, v, time, memory, checksum, {checksums.verified("body")} FROM events
WHERE seq > ? ORDER BY seq LIMIT {5 * log_format.PAGE}
"""
_INSERT = """
INSERT INTO events (seq, id, type, v, time, memory, checksum, body) VALUES (?, ?, ?, ?, ?, ?, ?, ?)
"""
_UNUSABLE = (*sqlite.DAMAGE, orjson.JSONDecodeError, UnicodeDecodeError)

Tip = tuple[int, str | None]  # a position, and the id of the event there


def paths(home: Home) -> list[str]:
    """Oldest first. Each is named for the second in which it was begun."""
    files = spool.files_in(home.path(log_format.COPIES))
    return sorted(filter(_begun, files), key=_begun)


def stray(home: Home) -> str | None:
    """The newest copy, if the log does not continue it: the log has lost events, or is another."""
    for path in reversed(paths(home)):
        with closing(log_format.open_for_reading(home.log)) as log:
            try:
                with closing(log_format.open_copy(path)) as copy:
                    tip = _tip(copy)
            except _UNUSABLE:
                sqlite.delete(path)
                continue
            return None if _holds(log, tip) else path
    return None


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
                _note_clean_through(copy, log, _tip(log))
            while rows := log_format.page_of(log, _ROWS_AFTER, _tip(copy)[0]):
                rows = _masked(rows, rewrites.bearing_on(log, ()))
                try:
                    with copy:
                        copy.executemany(_INSERT, rows)
                except _UNUSABLE:
                    sqlite.delete(path)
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
            except _UNUSABLE:
                if sqlite.first_damage(home.log):  # the fault is the log's, and the copy precious
                    raise
                sqlite.delete(path)
                durable.sync_folder(os.path.dirname(path))


def _masked(rows: list[Any], redactions: Rewrites) -> list[Any]:
    """The log's own rows are masked some time after their redaction is committed."""
    if not redactions.events:
        return rows
    events = redactions.applied(
        [{"id": row[1], "type": row[2], "body": orjson.loads(row[-1])} for row in rows]
    )
    bodies = (orjson.dumps(event["body"]).decode() for event in events)
    return [
        (*row[:6], checksums.of((*row[1:6], body)), body)
        for row, body in zip(rows, bodies, strict=True)
    ]


def _clean(copy: apsw.Connection, log: apsw.Connection) -> None:
    noted = sqlite.value(copy, "SELECT value FROM marks WHERE name = 'clean_through'")
    done: Tip = orjson.loads(noted or "[0, null]")
    through, thorough = _tip(log), False
    for page in rewrites.pages(log, done[0] if _holds(log, done) else 0):
        page.apply_to(copy)
        thorough = thorough or page.thorough
    if thorough:  # page splits can leave copies that secure_delete does not reach
        copy.execute("VACUUM")
    _note_clean_through(copy, log, through)


def _note_clean_through(copy: apsw.Connection, log: apsw.Connection, tip: Tip) -> None:
    with copy:
        origins = log.execute("SELECT * FROM origins")
        copy.executemany("INSERT OR IGNORE INTO origins VALUES (?, ?, ?)", origins)
        note = "INSERT OR REPLACE INTO marks VALUES ('clean_through', ?)"
        copy.execute(note, (orjson.dumps(tip).decode(),))


def _tip(db: apsw.Connection) -> Tip:
    found = sqlite.rows(db, "SELECT seq, id FROM events ORDER BY seq DESC LIMIT 1")
    return found[0] if found else (0, None)


def _holds(log: apsw.Connection, tip: Tip) -> bool:
    return bool(sqlite.value(log, "SELECT id FROM events WHERE seq = ?", tip[0]) == tip[1])


def _begun(path: str) -> int:
    stamp = os.path.basename(path).removeprefix("log-").removesuffix(".db")
    return int(stamp) if stamp.isdecimal() else 0
