"""The one way that Engram opens SQLite: apsw, which can always load extensions."""

from __future__ import annotations

import os

import apsw

from buffer import durable
from buffer.errors import Unavailable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Opener = Callable[[str], apsw.Connection]

BUSY_MILLISECONDS = 5000
DAMAGE = (apsw.CorruptError, apsw.NotADBError)
# With what a garbled schema or text raises, though a sound file can too.
UNREADABLE = (*DAMAGE, apsw.SQLError, apsw.IOError, UnicodeDecodeError)
SUFFIXES = ("-wal", "-shm", "-journal", "")  # of the files that make up one database
# Binds a list of any length, as one JSON parameter.
IN_LIST = "IN (SELECT value FROM json_each(?))"
QUICK_CHECK = "PRAGMA quick_check(1)"
SELECT_MARK = "SELECT value FROM marks WHERE name = ?"
SET_MARK = "INSERT OR REPLACE INTO marks VALUES (?, ?)"
SUM_BYTES = 8
_BAD_READS = (apsw.SQLITE_IOERR_DATA, apsw.SQLITE_IOERR_READ, apsw.SQLITE_IOERR_CORRUPTFS)


def _load_page_checksums() -> str | None:
    """https://sqlite.org/cksumvfs.html, which apsw's wheels carry. It leaves other files alone."""
    usual, loader = apsw.vfs_names()[0], apsw.Connection(":memory:")
    try:
        loader.enable_load_extension(True)
        folder = os.path.dirname(apsw.__file__)  # `apsw.sqlite_extra` is too slow an import
        loader.load_extension(os.path.join(folder, "sqlite_extra_binaries", "cksumvfs"))
    except apsw.ExtensionLoadingError:
        return None
    finally:
        loader.close()
        apsw.set_default_vfs(usual)
    return "cksmvfs"


SUMMING_VFS = _load_page_checksums()


def sum_pages(db: apsw.Connection) -> None:
    """Give each page a checksum, which every read then checks. An existing file needs a VACUUM."""
    if SUMMING_VFS:
        db.reserve_bytes(reserve=SUM_BYTES)


def is_passing(error: Exception) -> bool:
    """Whether an error, such as a full disk's, says nothing about what the file holds."""
    first = _first(error)
    bad_read = getattr(first, "extendedresult", 0) in _BAD_READS
    return isinstance(first, apsw.IOError | apsw.FullError) and not bad_read


def cause(error: Exception) -> str:
    first = _first(error)
    summed = getattr(first, "extendedresult", 0) == apsw.SQLITE_IOERR_DATA
    return "a page does not match its checksum" if summed else " ".join(str(first).split())


def _first(error: BaseException) -> BaseException:
    """An I/O error ends the transaction, and `with db` then fails to roll it back."""
    earlier = error.__context__
    hides = isinstance(error, apsw.SQLError) and isinstance(earlier, apsw.Error)
    return _first(earlier) if earlier and hides else error


def open_writable(path: str) -> apsw.Connection:
    if not os.path.exists(path):
        durable.write_file(path, b"")  # private, and so are the side files that copy its mode
    db = apsw.Connection(path, vfs=SUMMING_VFS)
    db.set_busy_timeout(BUSY_MILLISECONDS)
    db.pragma("secure_delete", True)
    db.pragma("fullfsync", True)
    db.pragma("journal_size_limit", 16 * 1024 * 1024)
    return db


def open_readonly(path: str) -> apsw.Connection:
    db = apsw.Connection(path, flags=apsw.SQLITE_OPEN_READONLY, vfs=SUMMING_VFS)
    db.set_busy_timeout(BUSY_MILLISECONDS)
    try:
        db.pragma("user_version")
    except (apsw.CantOpenError, apsw.ReadOnlyError):
        # In a sandbox SQLite cannot create its side files. With no WAL, it needs none.
        db.close()
        if size(f"{path}-wal"):
            raise
        db = open_untouched(path)
    return db


def open_untouched(path: str) -> apsw.Connection:
    """The file alone, without its WAL, and with no lock or side file made or removed."""
    from urllib.parse import quote

    flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
    return apsw.Connection(
        f"file:{quote(os.fsencode(path))}?immutable=1", flags=flags, vfs=SUMMING_VFS
    )


def rows(db: apsw.Connection, sql: str, *bindings: Any) -> list[Any]:
    return db.execute(sql, bindings).fetchall()


def value(db: apsw.Connection, sql: str, *bindings: Any) -> Any:
    """The first column of the first row, or None."""
    found = rows(db, sql, *bindings)
    return found[0][0] if found else None


def mark(db: apsw.Connection, name: str) -> Any:
    """A named value, such as a cursor. The log and the index each have a table of them."""
    return value(db, SELECT_MARK, name)


def set_mark(db: apsw.Connection, name: str, content: str | int) -> None:
    db.execute(SET_MARK, (name, content))


def first_damage(path: str, *checks: str, opener: Opener = open_readonly) -> str | None:
    """The first complaint of `checks`, which are SQL. By default, SQLite's quick check."""
    try:
        db = opener(path)
        try:
            for check in checks or (QUICK_CHECK,):
                if (verdict := value(db, check)) not in ("ok", None):
                    return " ".join(verdict.split())
        finally:
            db.close()
    except UNREADABLE as error:
        if is_passing(error):
            raise
        return cause(error)
    return None


def settle(db: apsw.Connection) -> None:
    """Empty the WAL unless a reader needs it. Pages get their checksums only as they leave it."""
    db.set_busy_timeout(0)
    try:
        rows(db, "PRAGMA wal_checkpoint(TRUNCATE)")
    finally:
        db.set_busy_timeout(BUSY_MILLISECONDS)


def size(path: str) -> int:
    return os.path.getsize(path) if os.path.exists(path) else 0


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
