"""What is due, and what has happened lately."""

from __future__ import annotations

import time
from collections import Counter, defaultdict
from datetime import tzinfo

from buffer import clock
from buffer.api.agenda import Agenda, Brief, Decisions, Excerpt, Items, Lately, Work
from buffer.api.filters import Filters, Time
from buffer.dates import zones
from buffer.dates.moments import moment_of
from buffer.dates.schedule import Schedule, shifted, spoken
from buffer.errors import Refused
from buffer.kinds import DELIBERATE_KINDS
from buffer.phrases import WIDEN
from buffer.records import Memory
from engram.features.agenda.text import agenda_text, brief_text
from engram.recall import due
from engram.recall.activity import Tally, lately
from engram.recall.reader import Reader
from engram.recall.selection import Selection
from engram.recall.waiting import count_waiting
from engram.service.registry import query


@query(Agenda)
def agenda(reader: Reader, request: Agenda) -> Items:
    if request.since or request.as_of:
        raise Refused("the agenda goes by due dates: give until or on, not since or as_of")
    zone = zones.named(request.zone)
    window = _window(request.on, request.until, zone)
    request = request.but(until="")  # as a filter, it would go by when a memory was written
    filters = Selection(request, reader.projects)
    entries, notices = due.open_entries(reader, filters, zone, *window), filters.notices
    if filters.refs is not None and not request.project:
        everywhere = Selection(request.but(all_projects=True), reader.projects)
        if others := len(due.open_entries(reader, everywhere, zone, *window)) - len(entries):
            notices.append(f"Other projects have {others} more. {WIDEN}")
    hits = due.items(reader, entries[: request.limit], zone)
    answer: Items = {"hits": hits, "more": len(entries) - len(hits), "notices": notices}
    if request.text:
        answer["text"] = agenda_text(answer)
    return answer


def _window(day: Time, until: Time, zone: tzinfo | None) -> tuple[float | None, float | None]:
    if day and until:
        raise Refused("give a day or a last date, not both")
    if not (day or until):
        return None, None
    from buffer.dates.due_dates import parse_due

    edge = Schedule(parse_due(day or until, time.time(), zone))
    if until:
        return None, edge.ends(zone)
    whole_day = Schedule(zones.wall_clock(edge.starts(zone), zone).date())
    return whole_day.starts(zone), whole_day.ends(zone)


_DAYS_AHEAD = 7
_MOST_IN_A_SECTION = 30
_LATEST_CHARACTERS = 300


@query(Brief)
def brief(reader: Reader, request: Brief) -> Lately:
    zone = zones.named(request.zone)
    since = moment_of(request.since or Brief.since, False, zone)
    scope = Filters(
        project=request.project,
        all_projects=request.all_projects,
        only_project=request.only_project,
    )
    filters, most = Selection(scope, reader.projects), _MOST_IN_A_SECTION
    decisions, done, tallies = lately(reader, filters, since)
    coming = due.open_entries(reader, filters, zone, until=_horizon(zone))
    answer: Lately = {
        "since": clock.shown(clock.stamp(since)),
        "since_shown": spoken(zones.wall_clock(since, zone)),
        "decisions": _by_project(reader.memories(decisions[:most])),
        "activity": _work(reader, tallies),
        "done": list(reader.memories(done[:most]).values()),
        "due": due.items(reader, coming[:most], zone),
        "review": count_waiting(reader, filters if request.project else None),
        "more": {
            "decisions": len(decisions[most:]),
            "done": len(done[most:]),
            "due": len(coming[most:]),
        },
        "notices": filters.notices,
    }
    if request.text:
        answer["text"] = brief_text(answer)
    return answer


def _horizon(zone: tzinfo | None) -> float:
    today = zones.wall_clock(time.time(), zone).date()
    return Schedule(shifted(today, _DAYS_AHEAD, "d")).ends(zone)


def _by_project(memories: dict[int, Memory]) -> list[Decisions]:
    groups = defaultdict(list)
    for memory in memories.values():
        groups[memory["project"]].append(memory)
    return [{"project": project, "hits": hits} for project, hits in groups.items()]


def _work(reader: Reader, tallies: list[Tally]) -> list[Work]:
    """One entry for each agent in each project, busiest first, with its last word there."""
    kinds: dict[tuple[str, str | None], Counter[str]] = defaultdict(Counter)
    latest = defaultdict(list)
    for agent, ref, kind, count, at, seq in tallies:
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


def _excerpt(memory: Memory) -> Excerpt:
    text = memory["text"][:_LATEST_CHARACTERS]
    return Excerpt(
        id=memory["id"], kind=memory["kind"], at=memory["at"], trust=memory["trust"], text=text
    )
