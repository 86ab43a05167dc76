"""What the index holds of captures: commands, exchanges and the sections of documents."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import NamedTuple

import apsw
import orjson

from buffer.records import Memory
from engram.index.schema import NEVER
from engram.store.lineage import CURRENT, FORGOTTEN, REJECTED
from engram.store.log import listed
from engram.store.sqlite import IN_LIST, rows


class Run(NamedTuple):
    text: str
    at: float
    key: str | None
    source: str
    memory: str
    id: str


def runs(
    db: apsw.Connection, since: float, until: float = NEVER, texts: Collection[str] | None = None
) -> list[Run]:
    """Commands in any state, and with any text unless `texts` are given."""
    sql = (
        "SELECT document ->> 'text', at, document ->> 'key', source, document ->> 'memory', id "
        "FROM versions INDEXED BY versions_at CROSS JOIN documents USING (seq) "
        "WHERE kind = 'command' AND at BETWEEN ? AND ? "
        f"AND (? IS NULL OR document ->> 'text' {IN_LIST})"
    )
    wanted = None if texts is None else listed(texts)
    return [Run(*row) for row in rows(db, sql, since, until, wanted, wanted)]


def commands_from(db: apsw.Connection, sources: Collection[str]) -> Iterator[Memory]:
    sql = (
        "SELECT document FROM versions CROSS JOIN documents USING (seq) "
        f"WHERE kind = 'command' AND source {IN_LIST}"
    )
    return (orjson.loads(document) for (document,) in db.execute(sql, (listed(sources),)))


def latest_folders(db: apsw.Connection) -> list[str]:
    """Where each project's last command ran."""
    sql = (
        "SELECT document ->> '$.data.cwd' FROM documents WHERE seq IN "
        "(SELECT max(seq) FROM versions WHERE kind = 'command' GROUP BY project)"
    )
    return [cwd for (cwd,) in rows(db, sql) if isinstance(cwd, str)]


def exchanges_touched(
    db: apsw.Connection, after: int, through: int
) -> list[tuple[str, str, str, float]]:
    """The id, project, thread and time of each that is current."""
    sql = (
        "SELECT id, project, thread, min(at, since) "
        "FROM versions INDEXED BY versions_touched CROSS JOIN documents USING (seq) "
        "WHERE touched > ? AND touched <= ? AND kind = 'exchange' AND state = ?"
    )
    return rows(db, sql, after, through, CURRENT)


def hidden_exchanges(db: apsw.Connection) -> list[str]:
    sql = (
        "SELECT document ->> 'memory' FROM versions CROSS JOIN documents USING (seq) "
        f"WHERE kind = 'exchange' AND state IN ('{FORGOTTEN}', '{REJECTED}')"
    )
    return [memory for (memory,) in rows(db, sql)]


def texts_of_thread(db: apsw.Connection, thread: str, source: str) -> list[str]:
    """In any state."""
    sql = (
        "SELECT document ->> 'text' FROM versions JOIN documents USING (seq) "
        "WHERE thread = ? AND thread != '' AND source = ?"
    )
    return [text for (text,) in rows(db, sql, thread.casefold(), source)]


def sections(db: apsw.Connection, threads: Collection[str]) -> list[tuple[str, str]]:
    """The memory and state of each that is current or forgotten."""
    sql = (
        "SELECT document ->> 'memory', state FROM versions JOIN documents USING (seq) "
        f"WHERE thread {IN_LIST} AND thread != '' AND +kind = 'document' "
        f"AND state IN ('{CURRENT}', '{FORGOTTEN}')"
    )
    return rows(db, sql, listed(threads))
