"""What is due."""

from __future__ import annotations

import time

from buffer.dates import zones
from buffer.dates.schedule import Schedule
from buffer.errors import Refused
from buffer.wire import Json
from engram.agenda import due
from engram.agenda.text import agenda_text
from engram.recall import params as read
from engram.recall.library import Library
from engram.service.registry import Request, query


@query("agenda")
def agenda(library: Library, request: Request) -> Json:
    """`until` and `on` are dates as people type them, read in the caller's `zone`."""
    params = request.params
    zone, limit = zones.named(params.get("zone")), read.limit(params, due.MOST_ITEMS)
    since, until = _window(params)
    entries = due.open_entries(library, params, since=since, until=until)
    filters = due.present_filters(library, params)
    notices = [filters.notice] if filters.notice else []
    if filters.scopes != [[]] and not params.get("project"):
        everywhere = params | {"all_projects": True}
        others = len(due.open_entries(library, everywhere, since=since, until=until)) - len(entries)
        notices += [f"Other projects have {others} more. Ask for all projects."] * bool(others)
    answer = {"hits": due.items(library, entries[:limit], zone), "more": len(entries[limit:])}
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
