"""Search, and the reads of one memory or of the latest."""

from __future__ import annotations

import os
from collections import Counter

from buffer import clock
from buffer.api.reading import History, Recent, Search, Show, Similar, Stats
from buffer.errors import NotFound, Refused
from buffer.observation import KINDS, utf8_size
from buffer.wire import Json
from engram.index import tallies
from engram.recall import params as read
from engram.recall.reader import Reader
from engram.recall.selection import Selection
from engram.service.registry import query
from engram.service.target import find_target, shown
from engram.store import sqlite
from engram.store.lineage import ERASED, FORGOTTEN, PROPOSED, VERSION_TYPES

MAX_QUERY_BYTES = 8 * 1024
_ADVICE = {
    "strong": "The top hits are about this question. Use them, minding their trust and date.",
    "weak": "These hits are only loosely related. Check that one answers the question before you "
    "rely on it, or search again in other words.",
    "none": "Nothing stored answers this. Say that you do not know, or find out another way; "
    "any hits below are merely the nearest.",
}
NOTHING_FOUND = {"verdict": "none", "advice": _ADVICE["none"]}


@query(Search)
def search(reader: Reader, request: Search) -> Json:
    params = request.params
    question = read.text(params, "query") or ""
    if utf8_size(question, "the query") > MAX_QUERY_BYTES:
        raise Refused(f"the query is over the limit of {MAX_QUERY_BYTES // 1024} KiB")
    filters, limit = Selection(request, reader.projects), read.limit(params)
    if not question:
        return {"verdict": "none", "advice": "The query is empty; ask something.", "hits": []}
    found = reader.searcher.search(question, filters, limit, explain=read.flag(params, "explain"))
    notices = [*filter(None, [filters.notice]), *found["notices"]]
    if "elsewhere" in found:
        names = ", ".join(name or "(no project)" for name in found["elsewhere"])
        notices.append(f"Other projects have matches: {names}. Search all projects to see them.")
    advice = _ADVICE[found["verdict"]]
    return {"verdict": found["verdict"], "advice": advice, **found, "notices": notices}


@query(Recent)
def recent(reader: Reader, request: Recent) -> Json:
    filters = Selection(request, reader.projects)
    hits = reader.newest(filters, read.limit(request.params))
    return {"hits": hits, "notices": [filters.notice] if filters.notice else []}


_NEIGHBOURS = 3


@query(Show)
def show(reader: Reader, request: Show) -> Json:
    target = find_target(reader, request)
    version = target.version()
    if version.state == FORGOTTEN:
        raise NotFound(f"memory {version.id[:8]} was forgotten; `engram restore` brings it back")
    memory = shown(version, reader.projects)
    if proposals := [each.id for each in target.lineage.in_state(PROPOSED) if each is not version]:
        memory["proposals"] = proposals
    if read.flag(request.params, "around"):
        memory["before"] = _neighbours(reader, version.id, "<", "DESC")[::-1]
        memory["after"] = _neighbours(reader, version.id, ">", "ASC")
    return memory


def _neighbours(reader: Reader, version: str, side: str, order: str) -> list[Json]:
    """In its thread, or without one, in its project."""
    own = sqlite.rows(
        reader.db,
        "SELECT thread, project, at, seq FROM documents JOIN versions USING (seq) WHERE id = ?",
        version,
    )
    if not own:
        return []
    thread, project, at, seq = own[0]
    refs = reader.projects.of(project).stored_refs if project else [""]
    found = sqlite.rows(
        reader.db,
        f"SELECT seq FROM versions WHERE project IN ({', '.join('?' * len(refs))}) "
        + ("AND thread = ? AND thread != '' " if thread else f"AND kind IN {KINDS} ")
        + f"AND (at, seq) {side} (?, ?) AND state = 'current' AND expires > unixepoch('subsec') "
        f"ORDER BY at {order}, seq {order} LIMIT {_NEIGHBOURS}",
        *(*refs, *([thread] if thread else []), at, seq),
    )
    return list(reader.memories([seq for (seq,) in found]).values())


@query(History)
def history(reader: Reader, request: History) -> Json:
    target, now = find_target(reader, request), clock.now()
    versions = [
        {"id": version.id, "state": ERASED, "written": version.event["time"]}
        if version.state == ERASED or version.expired(now)
        else shown(version, reader.projects) | {"written": version.event["time"]}
        for version in target.lineage.versions.values()
    ]
    changes = [
        {"id": event["id"], "type": event["type"], "time": event["time"]}
        | {name: event["body"].get(name) for name in ("agent", "trust", "targets")}
        | {name: event["body"][name] for name in ("vote", "note") if name in event["body"]}
        for event in target.lineage.events
        if event["type"] not in VERSION_TYPES
    ]
    return {"memory": target.memory, "versions": versions, "changes": changes}


@query(Similar)
def similar(reader: Reader, request: Similar) -> Json:
    memory = shown(find_target(reader, request).version(), reader.projects)
    return {"hits": reader.searcher.similar(memory, read.limit(request.params, default=3))}


_GROUPS = ("kind", "project", "agent", "source", "trust")


@query(Stats)
def stats(reader: Reader, request: Stats) -> Json:
    counts: dict[str, Counter[str]] = {name: Counter() for name in _GROUPS}
    for *values, count in tallies.totals(reader.db, ", ".join(_GROUPS)):
        for name, value in zip(_GROUPS, values, strict=True):
            label = reader.projects.name_of(value) if name == "project" else value
            counts[name][label or "(none)"] += count
    files = {"log": reader.home.log, "index": reader.home.index}
    return {
        "memories": counts["kind"].total(),
        "events": sqlite.value(reader.log, "SELECT coalesce(max(seq), 0) FROM events"),
        **{f"by_{name}": dict(counter.most_common()) for name, counter in counts.items()},
        "bytes": {name: _size(path) for name, path in files.items()},
    }


def _size(path: str) -> int:
    return sum(os.path.getsize(file) for file in (path, f"{path}-wal") if os.path.exists(file))
