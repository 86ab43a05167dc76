"""What is due, and what has happened lately."""

from __future__ import annotations

import time
from collections import Counter, defaultdict
from datetime import tzinfo
from typing import Any

from buffer import clock
from buffer.api.agenda import Agenda, Brief
from buffer.api.filters import Filters
from buffer.dates import zones
from buffer.dates.moments import moment_of
from buffer.dates.schedule import DONE, REOPEN, Schedule, shifted, spoken
from buffer.errors import Refused
from buffer.observation import DELIBERATE_KINDS
from buffer.wire import Json
from engram.features.agenda.text import agenda_text, brief_text
from engram.recall import due
from engram.recall import params as read
from engram.recall.reader import Reader
from engram.recall.selection import Selection
from engram.recall.waiting import count_waiting
from engram.service.registry import query
from engram.store import sqlite


@query(Agenda)
def agenda(reader: Reader, request: Agenda) -> Json:
    """`until` and `on` are dates as people type them, read in the caller's `zone`."""
    params = request.params
    zone, limit = zones.named(params.get("zone")), read.limit(params, due.MOST_ITEMS)
    since, until = _window(params)
    entries = due.open_entries(reader, params, since=since, until=until)
    filters = due.present_filters(reader, params)
    notices = [filters.notice] if filters.notice else []
    if filters.scopes != [[]] and not params.get("project"):
        everywhere = params | {"all_projects": True}
        others = len(due.open_entries(reader, everywhere, since=since, until=until)) - len(entries)
        notices += [f"Other projects have {others} more. Ask for all projects."] * bool(others)
    answer = {"hits": due.items(reader, entries[:limit], zone), "more": len(entries[limit:])}
    text = {"text": agenda_text(answer)} if read.flag(params, "text") else {}
    return answer | text | {"notices": notices}


def _window(params: Json) -> tuple[float | None, float | None]:
    day, until = params.get("on"), params.get("until")
    if day and until:
        raise Refused("give a day or a last date, not both")
    if not (day or until):
        return None, None
    from buffer.dates.due_dates import parse_due

    zone = zones.named(params.get("zone"))
    edge = Schedule(parse_due(day or until, time.time(), zone))
    if until:
        return None, edge.ends(zone)
    whole_day = Schedule(zones.wall_clock(edge.starts(zone), zone).date())
    return whole_day.starts(zone), whole_day.ends(zone)


_DAYS_AHEAD = 7
_MOST_IN_A_SECTION = 30
_LATEST_CHARACTERS = 300


@query(Brief)
def brief(reader: Reader, request: Brief) -> Json:
    """It covers every project unless `project` names one."""
    zone = zones.named(request.params.get("zone"))
    since = moment_of(request.params.get("since") or "24h", False, zone)
    scope = {name: request.params.get(name) for name in ("project", "only_project", "zone")}
    filters = Selection(
        Filters(project=request.project, only_project=request.only_project, since=since),
        reader.projects,
    )
    where, bindings = filters.where()

    def lately(columns: str, rest: str) -> list[Any]:
        window = f"versions INDEXED BY versions_at WHERE at >= ? AND {where}"
        return sqlite.rows(reader.db, f"SELECT {columns} FROM {window} {rest}", since, *bindings)

    newest = "ORDER BY at DESC, seq DESC"
    decisions = [seq for (seq,) in lately("seq", f"AND kind = 'decision' {newest}")]
    done = [seq for (seq,) in lately("seq", f"AND source = '{DONE}' {newest}")]
    coming = due.open_entries(reader, scope, until=_horizon(zone))
    counts = lately(
        "agent, project, kind, count(*), max(at), seq",
        f"AND source NOT IN {DONE, REOPEN} GROUP BY agent, project, kind",
    )
    sections: dict[str, list[Any]] = {"decisions": decisions, "done": done, "due": coming}
    answer = {
        "since": clock.shown(clock.stamp(since)),
        "since_shown": spoken(zones.wall_clock(since, zone)),
        "decisions": _by_project(reader.memories(decisions[:_MOST_IN_A_SECTION])),
        "activity": _activity(reader, counts),
        "done": list(reader.memories(done[:_MOST_IN_A_SECTION]).values()),
        "due": due.items(reader, coming[:_MOST_IN_A_SECTION], zone),
        "review": count_waiting(reader, _narrowed(reader, scope)),
        "more": {name: len(found[_MOST_IN_A_SECTION:]) for name, found in sections.items()},
        "notices": [filters.notice] if filters.notice else [],
    }
    return answer | ({"text": brief_text(answer)} if read.flag(request.params, "text") else {})


def _narrowed(reader: Reader, scope: Json) -> Selection | None:
    return Selection(Filters(**scope), reader.projects) if scope["project"] else None


def _horizon(zone: tzinfo | None) -> float:
    today = zones.wall_clock(time.time(), zone).date()
    return Schedule(shifted(today, _DAYS_AHEAD, "d")).ends(zone)


def _by_project(memories: dict[int, Json]) -> list[Json]:
    groups = defaultdict(list)
    for memory in memories.values():
        groups[memory["project"]].append(memory)
    return [{"project": project, "hits": hits} for project, hits in groups.items()]


def _activity(reader: Reader, counts: list[Any]) -> list[Json]:
    """One entry for each agent in each project, busiest first, with its last word there."""
    kinds: dict[tuple[str, str | None], Counter[str]] = defaultdict(Counter)
    latest = defaultdict(list)
    for agent, ref, kind, count, at, seq in counts:
        who = agent, reader.projects.name_of(ref)
        kinds[who][kind] += count
        latest[who].append((kind in DELIBERATE_KINDS, at, seq))
    last_seq = {who: max(found)[2] for who, found in latest.items()}
    memories = reader.memories(list(last_seq.values()))
    return [
        {
            "agent": memories[last_seq[who]]["agent"],
            "project": who[1],
            "kinds": dict(kinds[who].most_common()),
            "latest": _excerpt(memories[last_seq[who]]),
        }
        for who in sorted(kinds, key=lambda who: -kinds[who].total())
    ]


def _excerpt(memory: Json) -> Json:
    fields = {name: memory[name] for name in ("id", "kind", "at", "trust")}
    return fields | {"text": memory["text"][:_LATEST_CHARACTERS]}
