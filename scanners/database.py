"""Another program's live SQLite database, read without getting in its way."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any
from urllib.parse import quote

import apsw

_BUSY_MILLISECONDS = 1000
_WAL_FORMAT = b"\2\2"  # bytes 18 and 19 of the header


class Database:
    """Each query is read to its end at once, so no lock outlasts it. Keep queries small."""

    def __init__(self, connection: apsw.Connection) -> None:
        self._connection = connection
        self.tables = {name for (name,) in self.rows("SELECT name FROM sqlite_master")}

    def rows(self, sql: str, *bindings: Any) -> list[Any]:
        return self._connection.execute(sql, bindings).fetchall()

    def columns(self, table: str) -> set[str]:
        return {name for (name,) in self.rows("SELECT name FROM pragma_table_info(?)", table)}

    def columns_or_null(self, table: str, *names: str) -> str:
        """For a query, where older versions of a table lack some."""
        present = self.columns(table)
        return ", ".join(name if name in present else "NULL" for name in names)

    def value(self, sql: str, *bindings: Any) -> Any:
        found = self.rows(sql, *bindings)
        return found[0][0] if found else None


@contextmanager
def reading(path: str) -> Iterator[Database]:
    with open(path, "rb") as file:
        # Nobody has it open, and a read-only connection would leave -wal and -shm files behind.
        at_rest = file.read(20)[18:] == _WAL_FORMAT and not os.path.exists(f"{path}-wal")
    uri = f"file:{quote(os.fsencode(path))}?{'immutable=1' if at_rest else 'mode=ro'}"
    flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
    with closing(apsw.Connection(uri, flags)) as connection:
        connection.set_busy_timeout(_BUSY_MILLISECONDS)
        yield Database(connection)
