"""atuin's history, which has each command's folder and exit code, and who ran it."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterator
from string import Template
from typing import Any

from scanners import database, files
from scanners.commands import command
from scanners.database import Database
from scanners.machine import Machine
from scanners.records import UNKNOWN, Cursor, Item, Record, Unit, each, moment

_NANO = 1e9
_PAGE = 2000
_LONGEST_RUN = 86_400  # after this a command with no exit code is not waited for
# Where it does not say who ran a command, it goes by these names, unless the login has one of them.
_SELECT = """
SELECT rowid, CAST(command AS BLOB), timestamp, exit, duration, cwd, CASE
    WHEN {kind} = 2 THEN coalesce({author}, 'agent')
    WHEN {kind} IS NULL AND {author} IN ('claude-code', 'codex', 'copilot', 'opencode', 'pi')
        AND ':' || coalesce({host}, '') NOT LIKE '%:' || {author} THEN {author}
    END
FROM history WHERE rowid > ? AND deleted_at IS NULL
"""
_COLUMNS = {"kind": "author_kind", "author": "author", "host": "hostname"}
_NOT_IN_A_NAME = re.compile(r"[^a-z0-9._-]+")


def units(machine: Machine) -> Iterator[Unit]:
    path = f"{machine.data}/atuin/history.db"
    settings = f"{machine.folder('ATUIN_CONFIG_DIR', f'{machine.config}/atuin')}/config.toml"
    if os.path.exists(settings):
        import tomllib

        given = tomllib.loads(files.whole_text(settings))
        if "data_dir" in given:
            path = f"{given['data_dir']}/history.db"
        path = Template(given.get("db_path", path)).safe_substitute(machine.variables)
    return files.units([machine.expanded(path)], read, wal=True)


def read(path: str, cursor: Cursor) -> Iterator[Record]:
    with database.reading(path) as db:
        if "history" not in db.tables:
            yield UNKNOWN
            return
        columns = {name: db.columns_or_null("history", one) for name, one in _COLUMNS.items()}
        yield from runs(db, _SELECT.format_map(columns), path, cursor)


def runs(db: Database, select: str, path: str, cursor: Cursor) -> Iterator[Record]:
    """`select` gives the rows after a rowid, with atuin's columns in atuin's units."""

    def records(row: Any) -> Iterator[Record]:
        _, text, started, code, took, cwd, agent = row
        run = command(
            text.decode(errors="replace"),
            started and moment(started / _NANO),
            path,
            exit_code=code if code != -1 else None,
            duration=took / _NANO if took >= 0 else None,
            cwd=cwd if cwd and os.path.isabs(cwd) else None,
        )
        if agent and isinstance(run, Item):
            run.fields["agent"] = _NOT_IN_A_NAME.sub("-", agent.lower())[:40]
        yield run

    row, started = cursor.position.get("row", 0), cursor.position.get("started")
    last = db.rows(f"{select} ORDER BY rowid LIMIT 1", row - 1)
    if not last or (last[0][0], last[0][2]) != (row, started):
        row = 0  # the table was rebuilt
    waiting = False
    while page := db.rows(f"{select} ORDER BY rowid LIMIT {_PAGE}", row):
        yield from each(page, records)
        for row, _, started, code, *_ in page:
            recent = isinstance(started, int) and started / _NANO > time.time() - _LONGEST_RUN
            waiting |= recent and code == -1
            if not waiting:
                cursor.position = {"row": row, "started": started}
