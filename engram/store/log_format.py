"""The layout of `log.db`, and reading it without the daemon."""

from __future__ import annotations

import os

import apsw

from buffer import locks, wire
from buffer.errors import Unavailable
from engram.store import acknowledged, checksums, sqlite
from engram.store.projects import ALIAS_TYPE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any, TypeVar

    from buffer.records import Event

    T = TypeVar("T")

LOG_VERSION = 2
PAGE = 1000
PAGE_CHARACTERS = 4_000_000
# Beside the log: what a daemon saved when the file was replaced under it, the rolling copies, and
# the files that a repair set aside.
DISPLACED, COPIES, DAMAGED = "log.displaced.db", "copies", "damaged"
_EVENTS = f"""
CREATE TABLE events (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    type TEXT NOT NULL,
    v INTEGER NOT NULL,
    time TEXT NOT NULL,
    memory TEXT,
    body TEXT NOT NULL,
    checksum INTEGER NOT NULL
) STRICT;
CREATE INDEX events_of_memory ON events (memory);
CREATE INDEX aliases ON events (seq) WHERE type = '{ALIAS_TYPE}';
CREATE INDEX tombstones ON events (seq) WHERE type = 'purged';
CREATE TRIGGER keep_origin AFTER UPDATE OF body ON events
WHEN old.body ->> 'kind' IS NOT NULL AND new.body ->> 'kind' IS NULL BEGIN
    INSERT INTO origins VALUES (
        old.memory, old.body ->> 'kind', coalesce(old.body ->> 'project', '')
    ) ON CONFLICT DO NOTHING;
END;
PRAGMA user_version = {LOG_VERSION};
"""
_SCHEMA = f"""{_EVENTS}
CREATE TABLE repeats (id TEXT PRIMARY KEY, version TEXT NOT NULL) STRICT, WITHOUT ROWID;
CREATE TABLE marks (name TEXT PRIMARY KEY, value ANY) STRICT, WITHOUT ROWID;
-- So that sync can still tell whether an erased memory is one to keep local.
CREATE TABLE origins (
    memory TEXT, kind TEXT, project TEXT, PRIMARY KEY (memory, kind, project)
) STRICT, WITHOUT ROWID;
"""
_ROWS_OF_FORMAT_1 = f"SELECT seq, {checksums.COLUMNS}, {checksums.OF_FORMAT_1} AS checksum FROM"
# Into a new table: rows that grew in place would split pages, and leave text that no purge finds.
_FROM_FORMAT_1 = f"""
DROP INDEX events_of_memory; DROP INDEX aliases; DROP INDEX tombstones; DROP TRIGGER keep_origin;
ALTER TABLE events RENAME TO format_1;
{_EVENTS}
INSERT INTO events {_ROWS_OF_FORMAT_1} format_1;
DROP TABLE format_1;
"""

# SQLite assembles each event's JSON, so that Python parses once, or not at all for an export.
EVENT_JSON = checksums.verified(
    """'{"id":"' || id || '","type":' || json_quote(type) || ',"v":' || v
    || ',"time":"' || time || '","body":' || body || '}'"""
)
SELECT_EVENTS = f"SELECT seq, {EVENT_JSON} FROM events"
SELECT_ALIASES = f"{SELECT_EVENTS} WHERE type = '{ALIAS_TYPE}' ORDER BY seq"
SELECT_AFTER = f"{SELECT_EVENTS} WHERE seq > ? ORDER BY seq LIMIT ?"


class Lost(Unavailable):
    """The log is gone, and must not pass for that of a new home."""


def check_version(path: str, db: apsw.Connection) -> int:
    found: int = db.pragma("user_version")
    if found > LOG_VERSION:
        raise Unavailable(
            f"{path} has format {found} and this Engram reads {LOG_VERSION}; upgrade Engram"
        )
    return found


def exists(path: str) -> bool:
    """False for a new home. A log that is empty or missing where there were events raises."""
    if sqlite.size(path):
        return True
    _refuse_if_lost(path)
    return False


def open_for_writing(path: str) -> apsw.Connection:
    exists(path)  # before SQLite, which deletes the WAL of an empty file
    db = sqlite.open_writable(path)
    found = check_version(path, db)
    if not found:
        _refuse_if_lost(path)
    db.pragma("journal_mode", "wal")
    db.pragma("synchronous", "full")
    db.pragma("cache_size", -4000)
    _bring_up_to_date(db, path)
    return db


def open_copy(path: str) -> apsw.Connection:
    """A log that no daemon serves, made if need be. Without a WAL it is one whole file."""
    db = sqlite.open_writable(path)
    _bring_up_to_date(db, path)
    return db


def open_for_reading(path: str) -> apsw.Connection:
    exists(path)
    expected = acknowledged.position(path)  # first, so that a commit meanwhile does no harm
    db = _open_readonly(path)
    if not db.pragma("user_version"):
        _refuse_if_lost(path)
    elif (missing := expected - position(db)) > 0 and not _is_being_served(path):
        raise Lost(
            f"{path} is damaged (it lacks its last {missing:,} events); "
            "`engram doctor --repair` recovers them"
        )
    return db


def position(db: apsw.Connection) -> int:
    return int(sqlite.value(db, "SELECT max(seq) FROM events") or 0)


def expected_position(path: str) -> int:
    """How far the log once reached, by the files beside it."""
    return max(acknowledged.position(path), indexed_events(os.path.dirname(path)) or 0)


def _is_being_served(path: str) -> bool:
    """By this process, which takes back what the log lacks before it answers."""
    return locks.holder(os.path.join(os.path.dirname(path), "daemon.lock")) == os.getpid()


def _open_readonly(path: str) -> apsw.Connection:
    db = sqlite.open_readonly(path)
    checksums.register(db, path)
    found = check_version(path, db)
    if found == 1:  # a reader cannot migrate it
        db.pragma("temp_store", "memory")
        db.execute(f"CREATE TEMP VIEW events AS {_ROWS_OF_FORMAT_1} main.events")
    return db


def first_damage(path: str) -> str | None:
    """It reads every row, and compares each index with them."""
    unsound = f"SELECT {checksums.UNSOUND} FROM events WHERE NOT {checksums.IS_SOUND} LIMIT 1"
    found = sqlite.first_damage(path, unsound, "PRAGMA integrity_check(1)", opener=_open_readonly)
    return found and checksums.damaged(path, found)


def indexed_events(folder: str) -> int | None:
    """How far the index in `folder` had followed the log. None if it cannot be read."""
    path = os.path.join(folder, "index.db")
    if not sqlite.size(path):
        return 0
    try:
        db = sqlite.open_readonly(path)
        try:
            return int(sqlite.mark(db, "position") or 0)
        finally:
            db.close()
    except (apsw.Error, ValueError):
        return None


def aliases(db: apsw.Connection) -> list[Event]:
    return [wire.loads(line.encode()) for _, line in sqlite.rows(db, SELECT_ALIASES)]


def pages(db: apsw.Connection, after: int = 0) -> Iterator[list[tuple[int, Any]]]:
    """Positions and JSON lines. No read stays open between pages, which would hold up a purge."""
    while page := page_of(db, SELECT_AFTER, after, PAGE):
        yield page
        after = page[-1][0]


def page_of(db: apsw.Connection, sql: str, *bindings: Any) -> list[Any]:
    """The first rows, whose last column is text, that fit in a few megabytes."""
    cursor = db.execute(sql, bindings)
    page = next(in_pages(((row, len(row[-1])) for row in cursor), most=None), [])
    cursor.close(True)
    return page


def in_pages(sized: Iterable[tuple[T, int]], most: int | None = PAGE) -> Iterator[list[T]]:
    """From items and their sizes, pages of at `most` so many that fit in a few megabytes."""
    page, held = [], 0
    for item, size in sized:
        page.append(item)
        held += size
        if len(page) == most or held > PAGE_CHARACTERS:
            yield page
            page, held = [], 0
    if page:
        yield page


def _bring_up_to_date(db: apsw.Connection, path: str) -> None:
    """In one transaction, so that a crash leaves the old format whole."""
    checksums.register(db, path)
    found = check_version(path, db)
    if found == LOG_VERSION:
        return
    if found and (damage := sqlite.value(db, "PRAGMA integrity_check(1)")) != "ok":
        raise apsw.CorruptError(damage)  # copying the rows would hide it
    with db:
        db.execute(_FROM_FORMAT_1 if found else _SCHEMA).fetchall()
    if found:
        db.execute("VACUUM")


def _refuse_if_lost(path: str) -> None:
    folder = os.path.dirname(path)
    if os.path.exists(os.path.join(folder, DISPLACED)):  # the next start merges it
        return
    kept = [os.path.join(folder, name) for name in (COPIES, DAMAGED)]
    if (
        any(os.path.isdir(each) and os.listdir(each) for each in kept)
        or (not sqlite.size(path) and sqlite.size(f"{path}-wal"))
        or indexed_events(folder) != 0
        or acknowledged.position(path)
    ):
        how = "empty" if os.path.exists(path) else "missing"
        raise Lost(
            f"{path} is damaged (it is {how}, though this home had events); "
            "`engram doctor --repair` recovers them"
        )
