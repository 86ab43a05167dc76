"""`distillation.db`: which exchanges wait and which are done. It holds ids and counts, no text."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import NamedTuple

import apsw

from buffer.errors import Unavailable
from buffer.home import Home
from engram.store import sqlite
from engram.store.log import listed
from engram.store.sqlite import IN_LIST

_VERSION = 1
_SCHEMA = f"""
CREATE TABLE exchanges (
    id TEXT PRIMARY KEY,
    conversation TEXT NOT NULL,
    at REAL NOT NULL,
    done INTEGER NOT NULL DEFAULT 0,
    failures INTEGER NOT NULL DEFAULT 0,
    retry_at REAL NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;
CREATE INDEX waiting ON exchanges (conversation, at) WHERE NOT done;
CREATE TABLE counts (name TEXT PRIMARY KEY, count INTEGER NOT NULL) STRICT, WITHOUT ROWID;
PRAGMA user_version = {_VERSION};
"""
_LONGEST_PAUSE_SECONDS = 86_400
_EXCHANGES_A_JOB = 50
_SET_ASIDE = 1e18  # a `retry_at` that never comes


class Job(NamedTuple):
    ids: list[str]
    failures: int


class Queue:
    """Each call opens the file for itself, so any thread may make it."""

    def __init__(self, home: Home) -> None:
        self.path = home.path("distillation.db")

    def add(self, exchanges: Sequence[tuple[str, str, float]]) -> None:
        """Each is an id, its conversation and its time."""
        with self._writing() as db:
            db.executemany(
                "INSERT OR IGNORE INTO exchanges (id, conversation, at) VALUES (?, ?, ?)", exchanges
            )

    def withdraw(self, ids: Sequence[str]) -> None:
        with self._writing() as db:
            db.execute(f"DELETE FROM exchanges WHERE id {IN_LIST} AND NOT done", (listed(ids),))

    def next_job(self, quiet_since: float) -> Job:
        """The first waiting exchanges of the newest conversation that has finished.

        One that has failed goes alone: its reply is shorter, and it takes no other down with it.
        """
        with self._writing() as db:
            found = sqlite.rows(
                db,
                f"""SELECT id, failures FROM exchanges
                WHERE NOT done AND retry_at <= ?1 AND conversation = (
                    SELECT conversation FROM exchanges WHERE NOT done GROUP BY conversation
                    HAVING max(at) <= ?2 AND min(retry_at) <= ?1
                    ORDER BY min(failures), max(at) DESC LIMIT 1
                ) ORDER BY failures, at, id LIMIT {_EXCHANGES_A_JOB}""",
                *(time.time(), quiet_since),
            )
        if found and found[0][1]:
            return Job([found[0][0]], found[0][1])
        return Job([id_ for id_, failures in found if not failures], 0)

    def finish(self, ids: Sequence[str], counts: Mapping[str, int]) -> None:
        with self._writing() as db:
            db.execute(f"UPDATE exchanges SET done = 1 WHERE id {IN_LIST}", (listed(ids),))
            _count(db, counts)

    def postpone(self, ids: Sequence[str], tries: int, counts: Mapping[str, int]) -> None:
        """Twice as long after each failure, so that one bad prompt holds up no other."""
        with self._writing() as db:
            db.execute(
                "UPDATE exchanges SET failures = failures + 1, "
                "retry_at = iif(failures + 1 >= ?, ?, "
                f"? + min(60 << failures, {_LONGEST_PAUSE_SECONDS})) WHERE id {IN_LIST}",
                (tries, _SET_ASIDE, time.time(), listed(ids)),
            )
            _count(db, counts)

    def retry_now(self) -> None:
        with self._writing() as db:
            db.execute("UPDATE exchanges SET retry_at = 0 WHERE NOT done AND retry_at")

    def counts(self) -> dict[str, int]:
        if not os.path.exists(self.path):
            return {}
        with self._open(sqlite.open_readonly) as db:
            if not db.pragma("user_version"):
                return {}
            return dict(
                sqlite.rows(
                    db,
                    "SELECT name, count FROM counts "
                    "UNION ALL SELECT 'pending', count(*) FROM exchanges WHERE NOT done UNION ALL "
                    "SELECT 'failed', count(*) FROM exchanges WHERE NOT done AND failures "
                    "UNION ALL SELECT 'set_aside', count(*) FROM exchanges "
                    "WHERE NOT done AND retry_at = ?",
                    _SET_ASIDE,
                )
            )

    @contextmanager
    def _writing(self) -> Iterator[apsw.Connection]:
        with self._open(sqlite.open_writable) as db:
            db.pragma("journal_mode", "wal")
            with db:
                if not db.pragma("user_version"):
                    db.execute(_SCHEMA).fetchall()
                yield db

    @contextmanager
    def _open(self, opener: Callable[[str], apsw.Connection]) -> Iterator[apsw.Connection]:
        try:
            with closing(opener(self.path)) as db:
                if (found := db.pragma("user_version")) > _VERSION:
                    raise Unavailable(f"{self.path} has format {found}; upgrade Engram")
                yield db
        except apsw.Error as error:
            raise Unavailable(f"{self.path} cannot be used: {error}") from error


def _count(db: apsw.Connection, counts: Mapping[str, int]) -> None:
    db.executemany(
        "INSERT INTO counts VALUES (?1, ?2) ON CONFLICT DO UPDATE SET count = count + ?2",
        counts.items(),
    )
