"""The latest versions that pass some filters, without reading those that do not."""

from __future__ import annotations

from engram.index.schema import NEVER, TOTALS_KEY
from engram.recall.selection import any_of, clause
from engram.store import sqlite

TYPE_CHECKING = False
if TYPE_CHECKING:
    import apsw

    from engram.recall.selection import Condition, Selection

    # A time alone would not do as a cursor: an import can give many memories the same one.
    Cursor = tuple[float, int]

END = (NEVER, 0)
_COMMON_FACET = 4000
_SORT = TOTALS_KEY.split(", ")


def newest(db: apsw.Connection, filters: Selection, limit: int, before: Cursor = END) -> list[int]:
    return _nearest(db, filters, limit, before, backwards=True)


def oldest(db: apsw.Connection, filters: Selection, limit: int, after: Cursor) -> list[int]:
    return _nearest(db, filters, limit, after, backwards=False)


def _nearest(
    db: apsw.Connection, filters: Selection, limit: int, start: Cursor, *, backwards: bool
) -> list[int]:
    side, order = ("<", "DESC") if backwards else (">", "ASC")

    def places(source: str, most: int, *either: list[Condition]) -> list[Cursor]:
        where, bindings = any_of([clause(conditions) for conditions in either])
        return sqlite.rows(
            db,
            f"SELECT at, seq FROM versions {source} WHERE {where} AND (at, seq) {side} (?, ?) "
            f"ORDER BY at {order}, seq {order} LIMIT {most}",
            *bindings,
            *start,
        )

    def by_sorts(conditions: list[Condition]) -> list[Cursor]:
        """Each sort (one project, kind, author, source and trust) lies in order in its index."""
        where, bindings = clause([each for each in conditions if each[0] in _SORT])
        rest = [each for each in conditions if each[0] not in _SORT]
        source, heads = "INDEXED BY versions_sort", []
        for sort in sqlite.rows(db, f"SELECT {TOTALS_KEY} FROM totals WHERE {where}", *bindings):
            exact = [(column, "in", [value]) for column, value in zip(_SORT, sort, strict=True)]
            heads += [(head, exact) for head in places(source, 1, exact + rest)]
        leading = sorted(heads, reverse=backwards)[:limit]
        return [place for _, exact in leading for place in places(source, limit, exact + rest)]

    shared = [_checked_by_row(db, condition) for condition in filters.conditions]
    scopes = [[*scope, *shared] for scope in filters.scopes]
    columns = {column for column, _, _ in scopes[0]}
    if "thread" in columns:
        found = [p for each in scopes for p in places("INDEXED BY versions_thread", limit, each)]
    elif any(operator in ("has", "under") for _, operator, _ in shared):
        found = [place for each in scopes for place in places("NOT INDEXED", limit, each)]
    elif columns.intersection(_SORT) and not filters.of_the_past:  # sorts hold no past versions
        found = [place for each in scopes for place in by_sorts(each)]
    else:
        found = places("INDEXED BY versions_at", limit, *scopes)
    return [seq for _, seq in sorted(set(found), reverse=backwards)[:limit]]


def _checked_by_row(db: apsw.Connection, condition: Condition) -> Condition:
    """A rare facet lists its own rows. A common one is soon met among the newest."""
    column, operator, value = condition
    common = f"SELECT 1 FROM facets WHERE facet = ? LIMIT 1 OFFSET {_COMMON_FACET}"
    if operator == "has" and sqlite.value(db, common, value):
        return column, "also has", value
    return condition
