"""Search, and the reads of one memory or of the latest."""

from __future__ import annotations

import os
from collections import Counter
from typing import cast

from buffer import clock
from buffer.api.filters import Filters
from buffer.api.reading import (
    Answer,
    Change,
    Counts,
    Hidden,
    History,
    Listing,
    Past,
    Recent,
    Relatives,
    Search,
    Show,
    Shown,
    Similar,
    Stats,
    Written,
)
from buffer.errors import NotFound, Refused
from buffer.observation import utf8_size
from buffer.phrases import WIDEN
from buffer.records import Event
from engram.index import tallies
from engram.recall import cures
from engram.recall.file_changes import mark_changed_files
from engram.recall.lookups import around
from engram.recall.newer import marked
from engram.recall.reader import Reader
from engram.recall.repeats import mark_outcomes
from engram.recall.selection import Selection
from engram.recall.time_questions import answer_about_time
from engram.service.registry import query
from engram.service.seen import stamp_of
from engram.service.target import find_target, shown
from engram.store.lineage import ERASED, FORGOTTEN, PROPOSED, VERSION_TYPES

MAX_QUERY_BYTES = 8 * 1024
_ADVICE = {
    "strong": "Hits that match strongly are about this. Use them, minding trust and date.",
    "weak": "These hits are only loosely related. Check that one answers the question before you "
    "rely on it, or search again in other words.",
    "none": "Nothing stored answers this. Say that you do not know, or find out another way; "
    "any hits below are merely the nearest.",
}
_MET_BEFORE = "This error was met before. Its cures say what was done until the command passed."
_GROUPS = ("kind", "project", "agent", "source", "trust")
NOTHING_FOUND = {"verdict": "none", "advice": _ADVICE["none"]}


@query(Search)
def search(reader: Reader, request: Search) -> Answer:
    if utf8_size(request.query, "the query") > MAX_QUERY_BYTES:
        raise Refused(f"the query is over the limit of {MAX_QUERY_BYTES // 1024} KiB")
    filters = Selection(request, reader.projects)
    if not request.query:
        return {"verdict": "none", "advice": "The query is empty; ask something.", "hits": []}
    if listed := answer_about_time(reader, request, filters):
        mark_changed_files(listed["hits"], request, reader)
        return listed | {"notices": filters.notices + listed["notices"]}
    found = reader.searcher.search(request.query, filters, request.limit, explain=request.explain)
    mark_changed_files(found.hits, request, reader)
    mark_outcomes(reader, found.hits, filters)
    answer: Answer = {
        "verdict": found.verdict,
        "advice": _ADVICE[found.verdict],
        "notices": filters.notices + found.notices,
        "hits": found.hits,
    }
    if cured := cures.of_query(reader, filters, request.query):
        answer |= {"verdict": "strong", "advice": _MET_BEFORE, "cures": cured}
    elif found.elsewhere:
        names = ", ".join(name or "(no project)" for name in found.elsewhere)
        answer["elsewhere"] = found.elsewhere
        answer["notices"].append(f"Other projects have matches: {names}. {WIDEN}")
    return answer


@query(Recent)
def recent(reader: Reader, request: Recent) -> Listing:
    filters = Selection(request, reader.projects)
    hits = marked(reader, reader.newest(filters, request.limit), filters)
    mark_changed_files(hits, request, reader)
    return {"hits": hits, "notices": filters.notices}


@query(Show)
def show(reader: Reader, request: Show) -> Shown:
    target = find_target(reader, request)
    version = target.version()
    if version.state == FORGOTTEN:
        raise NotFound(f"memory {version.id[:8]} was forgotten; `engram restore` brings it back")
    memory = cast(Shown, shown(version, reader.projects))
    if proposals := [each.id for each in target.lineage.in_state(PROPOSED) if each is not version]:
        memory["proposals"] = proposals
    (memory,) = marked(reader, [memory], Selection(Filters(), reader.projects))
    mark_changed_files([memory], request, reader)
    if request.around:
        memory["before"], memory["after"] = around(reader, version.id)
    return memory


@query(History)
def history(reader: Reader, request: History) -> Past:
    target, now = find_target(reader, request), clock.now()
    versions: list[Written | Hidden] = [
        Hidden(id=version.id, state=ERASED, written=version.event["time"])
        if version.state == ERASED or version.expired(now)
        else Written(**shown(version, reader.projects), written=version.event["time"])
        for version in target.lineage.versions.values()
    ]
    changes = [_change(each) for each in target.lineage.events if each["type"] not in VERSION_TYPES]
    seen = stamp_of(target.lineage)
    return {"memory": target.memory, "seen": seen, "versions": versions, "changes": changes}


def _change(event: Event) -> Change:
    body = event["body"]
    change = Change(
        id=event["id"],
        type=event["type"],
        time=event["time"],
        agent=body.get("agent"),
        trust=body.get("trust"),
        targets=body.get("targets"),
    )
    for name in ("vote", "note"):
        if name in body:
            change[name] = body[name]
    return change


@query(Similar)
def similar(reader: Reader, request: Similar) -> Relatives:
    memory = shown(find_target(reader, request).version(), reader.projects)
    return {"hits": reader.searcher.similar(memory, request.limit)}


@query(Stats)
def stats(reader: Reader, request: Stats) -> Counts:
    counts: dict[str, Counter[str]] = {name: Counter() for name in _GROUPS}
    for *values, count in tallies.totals(reader.db, ", ".join(_GROUPS)):
        for name, value in zip(_GROUPS, values, strict=True):
            label = reader.projects.name_of(value) if name == "project" else value
            counts[name][label or "(none)"] += count
    by = {name: dict(counter.most_common()) for name, counter in counts.items()}
    return {
        "memories": counts["kind"].total(),
        "events": reader.logged(),
        "by_kind": by["kind"],
        "by_project": by["project"],
        "by_agent": by["agent"],
        "by_source": by["source"],
        "by_trust": by["trust"],
        "bytes": {"log": _size(reader.home.log), "index": _size(reader.home.index)},
    }


def _size(path: str) -> int:
    return sum(os.path.getsize(file) for file in (path, f"{path}-wal") if os.path.exists(file))
