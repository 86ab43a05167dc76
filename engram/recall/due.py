"""Open tasks and coming appointments. The start hook reads these, so the imports stay light."""

from __future__ import annotations

import time
from datetime import datetime

from buffer import clock, wire
from buffer.api.filters import Filters
from buffer.dates import zones
from buffer.dates.schedule import schedule_in, spoken
from engram.recall.selection import Selection
from engram.store import sqlite

TYPE_CHECKING = False
if TYPE_CHECKING:
    from datetime import tzinfo

    from buffer.dates.schedule import Schedule
    from buffer.wire import Json
    from engram.recall.reader import Reader

    Entry = tuple[int, str, Schedule | None]  # position, kind, and its next date if it has one

_APPOINTMENT_SECONDS = 3600  # one that has begun stays this long, for whoever is running late
_PAST_FILTERS = ("since", "until", "as_of")  # these go by when a memory was written
MOST_ITEMS = 100


def due_items(reader: Reader, params: Json, until_epoch: float) -> list[Json]:
    """What is open and due by `until_epoch`, overdue tasks included, soonest first.

    `params` holds the usual scope and filters, and the reader's `zone` if it is not this process's.
    """
    zone = zones.named(params.get("zone"))
    return items(reader, open_entries(reader, params, until=until_epoch)[:MOST_ITEMS], zone)


def open_entries(
    reader: Reader, params: Json, *, since: float | None = None, until: float | None = None
) -> list[Entry]:
    """Soonest first; without `until`, those that have no date follow.

    With `since`, a repeating one is given at its first date from then on.
    """
    zone, now = zones.named(params.get("zone")), time.time()
    dated, undated = [], []
    for seq, kind, data in _open_rows(reader, params, now if since is None else since):
        schedule = schedule_in(wire.loads(data.encode()))
        if schedule is None:
            undated.append((seq, kind, schedule))
            continue
        passed = now - (0 if schedule.all_day else _APPOINTMENT_SECONDS)
        floor = since if since is not None else passed if kind == "appointment" else None
        if floor is not None and schedule.ends(zone) < floor:
            if not schedule.every:
                continue
            schedule = first_from(schedule, floor, zone)
        if until is None or schedule.starts(zone) <= until:
            dated.append((schedule.starts(zone), (seq, kind, schedule)))
    dated.sort(key=lambda pair: pair[0])
    return [*(entry for _, entry in dated), *(undated if until is None else ())]


def first_from(schedule: Schedule, moment: float, zone: tzinfo | None) -> Schedule:
    """The first repeat that has not ended by `moment`."""
    schedule = schedule.after(moment - 2 * 86_400, zone)
    while schedule.ends(zone) < moment:
        schedule = schedule.after(0, zone)
    return schedule


def items(reader: Reader, entries: list[Entry], zone: tzinfo | None) -> list[Json]:
    """Memories, each with `due`, `all_day`, `overdue`, and `when` in words."""
    memories = reader.memories([seq for seq, _, _ in entries])
    return [memories[seq] | _timing(kind, schedule, zone) for seq, kind, schedule in entries]


def present_filters(reader: Reader, params: Json) -> Selection:
    return Selection(Filters(**params | dict.fromkeys(_PAST_FILTERS)), reader.projects)


def _timing(kind: str, schedule: Schedule | None, zone: tzinfo | None) -> Json:
    if schedule is None:
        return {"due": None, "all_day": False, "overdue": False, "when": "no date"}
    due = schedule.due
    return {
        "due": clock.shown(clock.stamp(schedule.starts(zone))),
        "all_day": schedule.all_day,
        "overdue": kind == "task" and schedule.ends(zone) < time.time(),
        "when": spoken(due.astimezone(zone) if isinstance(due, datetime) else due, schedule.every),
    }


def _open_rows(reader: Reader, params: Json, since: float) -> list[tuple[int, str, str]]:
    found = {
        row
        for where, bindings in present_filters(reader, params).sql()
        for row in sqlite.rows(
            reader.db,
            "SELECT seq, kind, document -> 'data' FROM agenda INDEXED BY agenda_lapses "
            "CROSS JOIN versions NOT INDEXED USING (seq) CROSS JOIN documents USING (seq) "
            f"WHERE lapses >= ? AND {where}",
            *(since, *bindings),
        )
    }
    return sorted(found)
