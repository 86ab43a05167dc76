"""`traces.db`: who recalled what. It is this home's own, and no part of the log."""

from __future__ import annotations

import os
import re
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from contextlib import closing, suppress
from typing import NamedTuple

import apsw
import orjson

from buffer import clock, policy
from buffer.api.audit import Audit, Recall
from buffer.errors import Unavailable
from buffer.project import place_of
from engram.store import free_space, raw_rows, sqlite, wal
from engram.store.log import listed
from engram.store.sqlite import IN_LIST

TRACES_VERSION = 1
MOST_TRACES = 100_000
PURGED = "[purged]"
TELLING_WORD = re.compile(r"\w{4,}")
_MOST_RECALLED = 2000
_PROJECT = "project "  # sets a name apart from the purged words
_SCHEMA = f"""
CREATE TABLE traces (
    seq INTEGER PRIMARY KEY,
    time REAL NOT NULL,
    agent TEXT NOT NULL,
    operation TEXT NOT NULL,
    query TEXT NOT NULL,
    project TEXT,
    verdict TEXT,
    hits TEXT NOT NULL
) STRICT;
CREATE INDEX traces_time ON traces (time);
CREATE INDEX traces_agent ON traces (agent COLLATE NOCASE, time);
-- FTS5 appends, where a plain index would change a page for each hit.
CREATE VIRTUAL TABLE surfaced USING fts5 (hits, content = traces, detail = none, columnsize = 0);
CREATE TRIGGER expired AFTER DELETE ON traces BEGIN
    INSERT INTO surfaced (surfaced, rowid, hits) VALUES ('delete', old.seq, old.hits);
END;
CREATE TABLE recalls (
    version TEXT PRIMARY KEY, count INTEGER NOT NULL, last REAL NOT NULL
) STRICT, WITHOUT ROWID;
CREATE TABLE purged_words (checksum INTEGER PRIMARY KEY, time REAL NOT NULL) STRICT;
PRAGMA user_version = {TRACES_VERSION};
"""
_INSERT = "INSERT INTO traces SELECT NULL, ?, ?, ?, ?, ?, ?, ?"
_TIME_AT = "coalesce((SELECT time FROM traces WHERE seq = ?), 0)"  # the oldest expire first
_SURFACED = "seq IN (SELECT surfaced.rowid FROM json_each(?) CROSS JOIN surfaced(value))"


class Trace(NamedTuple):
    time: float
    agent: str
    operation: str
    query: str
    project: str | None
    verdict: str | None
    hits: list[tuple[str, str]]  # each version, and its trust at the time
    recalled: list[str]  # the hits that count towards a place in the review queue


class Traces:
    """Used from one thread."""

    def __init__(self, path: str) -> None:
        self._path = path
        if wal.is_broken(path):
            raise apsw.CorruptError("its WAL lost finished commits")
        if os.path.exists(path) and not sqlite.size(path):
            raise apsw.CorruptError("it is empty")
        self._db = sqlite.open_writable(path)
        try:
            found = self._db.pragma("user_version")
            if found > TRACES_VERSION:
                raise Unavailable(f"{path} has format {found}; upgrade Engram")
            unsummed = found and sqlite.SUMMING_VFS and not self._db.reserve_bytes()
            sqlite.sum_pages(self._db)
            self._db.pragma("journal_mode", "wal")
            self._db.pragma("synchronous", "normal")
            if not found:
                with self._db:
                    self._db.execute(_SCHEMA).fetchall()
            if unsummed:
                self._db.execute("VACUUM")
                self.settle()
            self._load_purged_words()
        except BaseException:
            self._db.close()
            raise

    def close(self) -> None:
        self._db.close()

    def settle(self) -> None:
        sqlite.settle(self._db)

    def check(self) -> None:
        if (verdict := sqlite.value(self._db, sqlite.QUICK_CHECK)) != "ok":
            raise apsw.CorruptError(verdict)

    def take_from(self, damaged: str) -> int:
        """Keep what is sound in another file. Returns how many traces that is."""
        with self._db:
            for row in raw_rows.of_sound_pages(damaged):
                with suppress(apsw.ConstraintError, apsw.SQLError):  # a row of another table
                    if len(row) == len(Trace._fields):
                        self._db.execute(f"{_INSERT} WHERE json_valid(?7)", row[1:])
            self._db.execute("INSERT INTO surfaced (surfaced) VALUES ('rebuild')")
            for table, values in (("recalls", "?, ?, ?"), ("purged_words", "?, ?")):
                with suppress(apsw.Error, ValueError), closing(sqlite.open_readonly(damaged)) as db:
                    found = db.execute(f"SELECT * FROM {table}")
                    self._db.executemany(f"INSERT INTO {table} VALUES ({values})", found)
        return int(sqlite.value(self._db, "SELECT count(*) FROM traces"))

    def add(self, traces: Sequence[Trace], redact: Callable[[str], str]) -> None:
        def clean(text: str) -> str:
            return redact(policy.mask(text)[0])

        rows = [
            (
                *(trace.time, clean(trace.agent), trace.operation),
                self._without_purged_words(clean(trace.query)),
                trace.project and self._unless_purged(clean(trace.project)),
                *(trace.verdict, listed(trace.hits)),
            )
            for trace in traces
        ]
        counts = Counter(version for trace in traces for version in trace.recalled)
        with self._db:
            self._db.executemany(_INSERT, rows)
            self._db.execute(
                "INSERT INTO surfaced (rowid, hits) SELECT seq, hits FROM traces WHERE seq > ?",
                (self._db.last_insert_rowid() - len(rows),),
            )
            self._db.execute(
                "INSERT INTO recalls SELECT key, value, ? FROM json_each(?) WHERE true "
                "ON CONFLICT DO UPDATE SET count = count + excluded.count, last = excluded.last",
                (traces[-1].time, orjson.dumps(counts).decode()),
            )

    def newest(
        self, request: Audit, since: float, until: float, versions: Sequence[str]
    ) -> list[Recall]:
        """Only ids are held here, so each hit is erased until the index says otherwise."""
        where, bindings = "time BETWEEN ? AND ?", list[object]([since, until])
        for side, position in (("<", request.before), (">", request.after)):
            if position:
                where += f" AND (time, seq) {side} ({_TIME_AT}, ?)"
                bindings += [position, position]
        if request.agent:
            where += " AND agent = ? COLLATE NOCASE"
            bindings.append(request.agent)
        if versions:
            where += f" AND {_SURFACED}"
            bindings.append(listed(versions))
        by_version = "NOT INDEXED" if versions else ""
        order = "ASC" if request.after else "DESC"
        found = sqlite.rows(
            self._db,
            "SELECT seq, time, agent, operation, query, project, verdict, hits "
            f"FROM traces {by_version} WHERE {where} ORDER BY time {order}, seq {order} LIMIT ?",
            *(*bindings, request.limit),
        )
        return [_recall(*row) for row in (found[::-1] if request.after else found)]

    def most_recalled(self) -> dict[str, int]:
        most = "SELECT version, count FROM recalls ORDER BY count DESC LIMIT ?"
        return dict(sqlite.rows(self._db, most, _MOST_RECALLED))

    def expire(self, before: float) -> None:
        with self._db:
            self._db.execute("DELETE FROM traces WHERE time < ?", (before,))
            self._db.execute(
                "DELETE FROM traces WHERE seq <= (SELECT max(seq) FROM traces) - ?", (MOST_TRACES,)
            )
            self._db.execute("DELETE FROM recalls WHERE last < ?", (before,))
            self._db.execute("DELETE FROM purged_words WHERE time < ?", (before,))
        self._load_purged_words()
        self.wipe_free_space()

    def purge(self, versions: Collection[str], words: Collection[str], now: float) -> None:
        """A query that found an erased version goes whole. Any other loses `words`.

        So do later queries, since the first thing one does after a purge is to search for it.
        """
        with self._db:
            self._db.execute(
                f"UPDATE traces SET query = ? WHERE query != '' AND {_SURFACED}",
                (PURGED, listed(versions)),
            )
            self._db.execute(f"DELETE FROM recalls WHERE version {IN_LIST}", (listed(versions),))
            self._db.executemany(
                "INSERT OR REPLACE INTO purged_words VALUES (?, ?)",
                [(_checksum(word), now) for word in words],
            )
        self._load_purged_words()
        if words:
            self.rewrite(self._without_purged_words, "query")

    def purge_project(self, names: Collection[str], mention: re.Pattern[str], now: float) -> None:
        """Later traces lose the names too, as they do purged words."""
        self.purge([], [f"{_PROJECT}{name}" for name in names], now)
        self.rewrite(self._unless_purged, "project")
        self.rewrite(lambda query: mention.sub("[…]", query), "query")

    def rewrite(self, change: Callable[[str], str], *columns: str) -> None:
        self._db.create_scalar_function("changed", lambda *row: row[0] and change(str(row[0])), 1)
        for name in columns:
            self._db.execute(
                f"UPDATE traces SET {name} = changed({name}) WHERE {name} != changed({name})"
            )

    def wipe_free_space(self) -> None:
        free_space.wipe(self._db, self._path)

    def _load_purged_words(self) -> None:
        self._purged = {row[0] for row in self._db.execute("SELECT checksum FROM purged_words")}

    def _unless_purged(self, project: str) -> str:
        place = place_of(project) if self._purged and _is_folder(project) else None
        names = (project, *(place or {}).values())
        purged = any(_checksum(f"{_PROJECT}{name}") in self._purged for name in names)
        return PURGED if purged else project

    def _without_purged_words(self, query: str) -> str:
        def shown(word: re.Match[str]) -> str:
            return "[…]" if _checksum(word[0]) in self._purged else word[0]

        return TELLING_WORD.sub(shown, query) if self._purged else query


def _recall(
    seq: int,
    time: float,
    agent: str,
    operation: str,
    query: str,
    project: str,
    verdict: str,
    hits: str,
) -> Recall:
    return {
        "position": seq,
        "time": clock.stamp(time),
        "agent": agent,
        "operation": operation,
        "query": query,
        "project": project,
        "verdict": verdict,
        "hits": [
            {"id": id_, "trust": trust, "state": "erased", "text": None}
            for id_, trust in orjson.loads(hits)
        ],
    }


def _is_folder(typed: str) -> bool:
    return os.path.isabs(typed) and os.path.isdir(typed)


def _checksum(word: str) -> int:
    """So short that a great many words share each."""
    return zlib.crc32(word.casefold().encode()) & 0xFFFFFF
