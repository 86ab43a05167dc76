"""Which versions a read covers, as conditions on the columns of `versions`.

SQL (for listings) and the in-memory catalog (for search) both evaluate these.
"""

from __future__ import annotations

import os
import time

from buffer import clock, wire
from buffer.caller import CONFIRMED
from buffer.dates import parse_time
from buffer.errors import Refused
from buffer.kinds import DELIBERATE_KINDS, KINDS, parse_kind
from buffer.project import check_place, find_repository, place_of, typed_place
from engram.index.file_facets import facets_for
from engram.index.memory import FAILED, data_facet, tag_facet

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from buffer.api.filters import Filters, Time
    from engram.store.projects import Projects

    Condition = tuple[str, str, Any]  # column, operator, value

_LONGEST_PATH = 4096
# Each of a list of beginnings ends in "/", and "0" is the character after that.
FACETS_UNDER = (
    "json_each(?) CROSS JOIN facets "
    "ON facet >= value AND facet < substr(value, 1, length(value) - 1) || '0'"
)
_SQL = {
    "under": f"seq IN (SELECT seq FROM {FACETS_UNDER})",
    ">": "+{column} > ?",
    ">=": "{column} >= ?",
    "<=": "{column} <= ?",
    "has": "seq IN (SELECT seq FROM facets WHERE facet = ?)",
    "also has": "EXISTS (SELECT 1 FROM facets WHERE facet = ? AND facets.seq = +versions.seq)",
}


def clause(conditions: list[Condition]) -> tuple[str, list[Any]]:
    """A WHERE clause and its bindings. Partial indexes serve only where they see constants."""
    parts, bindings = ["1"], []
    for column, operator, value in conditions:
        if (column, value) == ("state", ["current"]):
            parts.append("state = 'current'")
        elif operator == "in":
            parts.append(f"{column} IN ({', '.join('?' * len(value))})")
            if column == "thread":
                parts.append("thread != ''")
            bindings += value
        else:
            parts.append(_SQL[operator].format(column=column))
            bindings.append(value)
    return " AND ".join(parts), bindings


def any_of(clauses: list[tuple[str, list[Any]]]) -> tuple[str, list[Any]]:
    either = " OR ".join(f"({each})" for each, _ in clauses)
    return f"({either})", [value for _, bindings in clauses for value in bindings]


def from_the_top(path: str) -> str | None:
    """An absolute path, as its repository knows it."""
    repository = find_repository(path if os.path.isdir(path) else os.path.dirname(path))
    return os.path.relpath(path, repository.root) if repository else None


class Selection:
    """A version passes if it meets all `conditions`, and all of any one of `scopes`."""

    def __init__(self, filters: Filters, projects: Projects) -> None:
        self.project: str | None = None
        self.refs: list[str] | None = None  # of the project in scope, unless every project is
        self.notices: list[str] = []
        self.sealed = filters.only_project
        self.of_the_past = bool(filters.as_of)
        self.scopes: list[list[Condition]] = [[]]
        self.conditions: list[Condition] = [("expires", ">", time.time())]
        if "\0" in filters.file or len(filters.file) > _LONGEST_PATH:
            raise Refused(f"the file is no path: it has a NUL, or over {_LONGEST_PATH} characters")
        self._set_scope(filters, projects)
        self._set_times(filters)
        kinds = [parse_kind(kind) for kind in filters.kind if kind]
        self.kinds = kinds or list(KINDS)
        if kinds:
            self.conditions.append(("kind", "in", kinds))
        labels = {"agent": filters.agent, "source": filters.source, "thread": filters.thread}
        for column, given in labels.items():
            if values := [value.casefold() for value in given if value]:
                self.conditions.append((column, "in", values))
        if filters.confirmed:
            self.conditions.append(("trust", "in", [CONFIRMED]))
        facets = [tag_facet(tag) for tag in filters.tag if tag]
        facets += [data_facet(name, value) for name, value in (filters.data or {}).items()]
        if filters.failed:
            facets.append(FAILED)
        if filters.folder:
            facets.append(data_facet("cwd", filters.folder))
        self.conditions += [("seq", "has", facet) for facet in facets]
        if path := filters.file:
            ways = (path, from_the_top(path)) if os.path.isabs(path) else (None, path)
            self.conditions.append(("seq", "under", wire.dumps(facets_for(*ways))))

    def sql(self) -> list[tuple[str, list[Any]]]:
        """A WHERE clause and its bindings for each scope. Naming the kinds lets an index serve."""
        clauses = []
        for scope in self.scopes:
            conditions = [*scope, *self.conditions]
            if not any(column == "kind" for column, _, _ in conditions):
                conditions.append(("kind", "in", self.kinds))
            clauses.append(clause(conditions))
        return clauses

    def where(self) -> tuple[str, list[Any]]:
        """One clause for all the scopes."""
        return any_of(self.sql())

    def _set_scope(self, filters: Filters, projects: Projects) -> None:
        typed, everywhere = filters.project, filters.all_projects
        if self.sealed and not typed:
            raise Refused("only_project needs a project")
        if typed and everywhere:
            raise Refused("give a project or all projects, not both")
        # A folder says where, whichever project it belonged to at the time.
        place = typed_place(typed) if typed else None if filters.folder else filters.here
        if os.path.isabs(path := filters.file) and not typed:
            own = place_of(path if os.path.isdir(path) else os.path.dirname(path))
            place = place if own and place and "name" in place else own  # $ENGRAM_PROJECT holds
        if everywhere or not place:
            return
        check_place(place)
        project = projects.at(place)
        self.project = project.name if project else typed or None
        self.refs = project.stored_refs if project else []
        self.scopes = [[("project", "in", self.refs)]]
        if self.sealed:
            return
        if typed and not project:
            known = ", ".join(sorted({each.name for each in projects.all()})[:20]) or "none yet"
            self.notices.append(f"No project is called {typed!r} (projects: {known}).")
        self.scopes.append([("kind", "in", ["preference"])])
        if not typed:
            self.scopes.append([("project", "in", [""]), ("kind", "in", list(DELIBERATE_KINDS))])
            self.scopes.append([("project", "in", [""]), ("source", "in", ["vault"])])

    def _set_times(self, filters: Filters) -> None:
        def moment(given: Time, *, end_of_day: bool) -> float:
            return clock.seconds(parse_time(given, end_of_day=end_of_day))

        if filters.as_of:
            then = moment(filters.as_of, end_of_day=True)
            self.conditions += [("since", "<=", then), ("until", ">", then)]
        else:
            self.conditions.append(("state", "in", ["current"]))
        if filters.since:
            self.conditions.append(("at", ">=", moment(filters.since, end_of_day=False)))
        if filters.until:
            self.conditions.append(("at", "<=", moment(filters.until, end_of_day=True)))
