"""What scans have read and sent. It holds no text, and losing it costs one full scan."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

import apsw
import orjson

from buffer import durable, locks
from buffer.errors import Refused, Unavailable
from buffer.home import Home
from scanners.database import Database

LEDGER_VERSION = 1
KEPT_OUT = 1 << 62  # the worth of what must never be sent
_WITH_PATHS = {"cursors": "unit", "folders": "path", "documents": "thread"}  # and their keys
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS cursors (
    unit TEXT PRIMARY KEY, stamp TEXT, scanned REAL, position BLOB
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS sent (
    key TEXT PRIMARY KEY, unit TEXT, worth INTEGER, checksum INTEGER, at REAL
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS folders (path TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS documents (
    thread TEXT PRIMARY KEY, path TEXT UNIQUE, checksum TEXT
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS documents_checksum ON documents (checksum);
CREATE TABLE IF NOT EXISTS marks (name TEXT PRIMARY KEY, value) WITHOUT ROWID;
PRAGMA user_version = {LEDGER_VERSION};
"""


class Sent(NamedTuple):
    unit: str
    worth: int
    checksum: int | None
    at: float | None

    def outweighs(self, unit: str, worth: int, checksum: int) -> bool:
        """The unit that sent a memory may change it; another must have more to say."""
        if self.checksum is None:
            return False
        return checksum == self.checksum or (unit != self.unit and worth <= self.worth)


class Ledger(Database):
    """Always inside a transaction, which is committed only after the memories that it tells of."""

    def __init__(self, home: Home, db: apsw.Connection, *, dry_run: bool) -> None:
        super().__init__(db)
        self._home = home
        self.dry_run = dry_run
        db.execute("BEGIN")

    def put(self, table: str, *row: Any) -> None:
        """A row that holds a redacted secret is left out, which costs reading something again."""
        if table in _WITH_PATHS and self._home.holds_redacted(_texts(row)):
            return
        self.rows(f"INSERT OR REPLACE INTO {table} VALUES ({', '.join('?' * len(row))})", *row)

    def sent(self, key: str) -> Sent | None:
        found = self.rows("SELECT unit, worth, checksum, at FROM sent WHERE key = ?", key)
        return Sent(*found[0]) if found else None

    def unsend(self, key: str) -> None:
        self.rows("DELETE FROM sent WHERE key = ?", key)

    def folders(self) -> list[str]:
        """The repositories that scans have met."""
        return [path for (path,) in self.rows("SELECT path FROM folders")]

    def drop_mentions(self, mention: re.Pattern[str]) -> None:
        for table, key in _WITH_PATHS.items():
            for row in self.rows(f"SELECT * FROM {table}"):
                texts = (each.decode() if isinstance(each, bytes) else each for each in row)
                if any(isinstance(each, str) and mention.search(each) for each in texts):
                    self.rows(f"DELETE FROM {table} WHERE {key} = ?", row[0])
        self.rows("COMMIT; VACUUM; PRAGMA wal_checkpoint(TRUNCATE); BEGIN")

    def start_over(self) -> None:
        """Have everything read and sent again. The times given to memories are kept."""
        self.rows("DELETE FROM cursors")
        self.rows("DELETE FROM sent WHERE worth = ?", KEPT_OUT)
        self.rows("UPDATE sent SET checksum = NULL")
        self.rows("DELETE FROM marks")

    def commit(self) -> None:
        if not self.dry_run:
            self._connection.execute("COMMIT; BEGIN")

    def roll_back(self) -> None:
        self._connection.execute("ROLLBACK; BEGIN" if self._connection.in_transaction else "BEGIN")


@contextmanager
def opened(home: Home, *, dry_run: bool, on_wait: Callable[[], None]) -> Iterator[Ledger]:
    """One scan or import at a time. `on_wait` is called before waiting for another."""
    path = home.path("scans", "ledger.db")
    if dry_run and not os.path.exists(path):
        with closing(_connect(":memory:")) as db:
            yield Ledger(home, db, dry_run=True)
        return
    with locks.Held(home.path("scans", "lock"), on_wait):
        try:
            with closing(_connect_or_replace(path)) as db:
                yield Ledger(home, db, dry_run=dry_run)
        except apsw.Error as error:
            raise Unavailable(f"{path}: {error}; it is safe to delete") from error


def clear_redacted(home: Home) -> None:
    """It waits for a scan that is running only if there is something to clear."""
    path = home.path("scans", "ledger.db")
    if not os.path.exists(path):
        return
    with closing(_connect_or_replace(path)) as db:
        stale = []
        for table, key in _WITH_PATHS.items():
            rows = [_texts(row) for row in db.execute(f"SELECT * FROM {table}")]
            for row, clean in zip(rows, home.without_redacted(rows), strict=True):
                if clean != row:
                    stale.append((f"DELETE FROM {table} WHERE {key} = ?", row[:1]))
        if stale:
            with locks.Held(home.path("scans", "lock")):
                for statement, bindings in stale:
                    db.execute(statement, bindings)
                db.execute("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)").fetchall()


def _texts(row: tuple[Any, ...]) -> list[Any]:
    return [orjson.loads(each) if isinstance(each, bytes) else each for each in row]


def _connect_or_replace(path: str) -> apsw.Connection:
    os.close(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600))
    try:
        return _connect(path)
    except (apsw.CorruptError, apsw.NotADBError):
        os.truncate(path, 0)
        durable.remove(f"{path}-wal")
        return _connect(path)


def _connect(path: str) -> apsw.Connection:
    db = apsw.Connection(path)
    version = db.pragma("user_version")
    if version > LEDGER_VERSION:
        raise Refused(f"{path} was written by a newer Engram")
    # A commit that a power cut undoes only has something read again.
    db.execute("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL").fetchall()
    if not version:
        db.execute(_SCHEMA).fetchall()
    return db
