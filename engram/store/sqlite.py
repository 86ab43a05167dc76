"""The one way that Engram opens SQLite: apsw, which can always load extensions."""

from __future__ import annotations

import os

import apsw

from buffer import durable
from buffer.errors import Unavailable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

BUSY_MILLISECONDS = 5000
DAMAGE = (apsw.CorruptError, apsw.NotADBError)
# With what a garbled schema or text raises, though a sound file can too.
UNREADABLE = (*DAMAGE, apsw.SQLError, apsw.IOError, UnicodeDecodeError)
SUFFIXES = ("-wal", "-shm", "-journal", "")  # of the files that make up one database
# Binds a list of any length, as one JSON parameter.
IN_LIST = "IN (SELECT value FROM json_each(?))"


def open_writable(path: str) -> apsw.Connection:
    if not os.path.exists(path):
        durable.write_file(path, b"")  # private, and so are the side files that copy its mode
    db = apsw.Connection(path)
    db.set_busy_timeout(BUSY_MILLISECONDS)
    db.pragma("secure_delete", True)
    db.pragma("fullfsync", True)
    db.pragma("journal_size_limit", 16 * 1024 * 1024)
    return db


def open_readonly(path: str) -> apsw.Connection:
    db = apsw.Connection(path, flags=apsw.SQLITE_OPEN_READONLY)
    db.set_busy_timeout(BUSY_MILLISECONDS)
    try:
        db.pragma("user_version")
    except (apsw.CantOpenError, apsw.ReadOnlyError):
        # In a sandbox SQLite cannot create its side files. With no WAL, it needs none.
        db.close()
        if os.path.exists(f"{path}-wal") and os.path.getsize(f"{path}-wal"):
            raise
        db = open_untouched(path)
    return db


def open_untouched(path: str) -> apsw.Connection:
    """The file alone, without its WAL, and with no lock or side file made or removed."""
    from urllib.parse import quote

    flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
    return apsw.Connection(f"file:{quote(os.fsencode(path))}?immutable=1", flags=flags)


def rows(db: apsw.Connection, sql: str, *bindings: Any) -> list[Any]:
    return db.execute(sql, bindings).fetchall()


def value(db: apsw.Connection, sql: str, *bindings: Any) -> Any:
    """The first column of the first row, or None."""
    found = rows(db, sql, *bindings)
    return found[0][0] if found else None


def first_damage(path: str) -> str | None:
    try:
        db = open_readonly(path)
        try:
            verdict = str(value(db, "PRAGMA quick_check(1)"))
        finally:
            db.close()
    except DAMAGE as error:
        return str(error)
    return None if verdict == "ok" else " ".join(verdict.split())


def check_checkpoint(path: str, result: Any) -> None:
    """`result` is what `PRAGMA wal_checkpoint(TRUNCATE)` returned."""
    if result[0][0]:
        raise Unavailable(f"another program is reading {path}, so old pages remain in its WAL")


def delete(path: str) -> None:
    for suffix in SUFFIXES:
        durable.remove(path + suffix)


def identity(path: str) -> tuple[int, ...]:
    """Changes when the database or its WAL is deleted or replaced."""
    files = (path, f"{path}-wal")
    try:
        return tuple(os.stat(file).st_ino for file in files)
    except FileNotFoundError:
        return ()
