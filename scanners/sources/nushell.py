"""nushell's history: a line for each command, or a database that knows as much as atuin's."""

from __future__ import annotations

from collections.abc import Iterator

from scanners import database, files
from scanners.commands import WRITTEN_AT_EXIT, command, entries
from scanners.machine import Machine
from scanners.records import UNKNOWN, Cursor, Record, Unit
from scanners.sources import atuin

_AS_ATUINS = """
SELECT rowid, CAST(command_line AS BLOB), start_timestamp * 1000000, coalesce(exit_status, -1),
    coalesce(duration_ms * 1000000, -1), cwd, NULL
FROM history WHERE rowid > ?
"""


def units(machine: Machine) -> Iterator[Unit]:
    for folder in machine.applications("nushell"):
        yield from files.units([f"{folder}/history.sqlite3"], read_database, wal=True)
        yield from files.units([f"{folder}/history.txt"], read, delay=WRITTEN_AT_EXIT)


def read(path: str, cursor: Cursor) -> Iterator[Record]:
    return entries(path, cursor, lambda *_: True, _records)


def read_database(path: str, cursor: Cursor) -> Iterator[Record]:
    with database.reading(path) as db:
        yield from atuin.runs(db, _AS_ATUINS, path, cursor) if "history" in db.tables else [UNKNOWN]


def _records(lines: list[bytes], path: str) -> Iterator[Record]:
    if text := lines[0].decode(errors="replace"):
        yield command(text.replace("<\\n>", "\n"), None, path)
