"""The versions that filters pick for a change to many memories, a page at a time."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from engram.recall.lookups import REPEATS
from engram.recall.reader import Reader
from engram.recall.selection import Selection
from engram.store import log_format, sqlite
from engram.store.lineage import CURRENT, ERASED, FORGOTTEN
from engram.store.log import listed

_STATES = {"forget": f"= '{CURRENT}'", "restore": f"= '{FORGOTTEN}'", "purge": f"!= '{ERASED}'"}
_PAGE = 2000


class Match(NamedTuple):
    seq: int
    id: str
    memory: str
    state: str
    trust: str
    project: str


class Matcher:
    """The action says which states count. A purge takes what has expired too."""

    def __init__(self, selection: Selection, action: str, repeats_of: str = "") -> None:
        unasked = ("state", "expires") if action == "purge" else ("state",)
        selection.conditions = [each for each in selection.conditions if each[0] not in unasked]
        where, self._bindings = selection.where()
        self._where = f"{where} AND state {_STATES[action]}"
        if repeats_of:
            self._where += f" AND {REPEATS}"
            self._bindings.append(repeats_of)

    def page(self, reader: Reader, after: int, through: int) -> list[Match]:
        rows = log_format.page_of(
            reader.db,
            "SELECT seq, id, document ->> 'memory', state, trust, project, document "
            "FROM versions NOT INDEXED CROSS JOIN documents USING (seq) "
            f"WHERE seq > ? AND seq <= ? AND {self._where} ORDER BY seq LIMIT {_PAGE}",
            *(after, through, *self._bindings),
        )
        return [Match(*row[:-1]) for row in rows]  # the document only bounds the page

    def picks_any(self, reader: Reader, versions: Collection[str]) -> bool:
        sql = "SELECT 1 FROM documents CROSS JOIN versions USING (seq)"
        where = f"id {sqlite.IN_LIST} AND {self._where}"
        return bool(
            sqlite.value(reader.db, f"{sql} WHERE {where}", listed(versions), *self._bindings)
        )
