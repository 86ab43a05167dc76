"""Open tasks and coming appointments. The start hook reads these, so the imports stay light."""

from __future__ import annotations

import time
from datetime import datetime

from buffer import clock, wire
from buffer.api.request import MOST_HITS
from buffer.dates.schedule import schedule_in, spoken
from engram.store import sqlite

TYPE_CHECKING = False
if TYPE_CHECKING:
    from datetime import tzinfo

    from buffer.api.agenda import Item
    from buffer.dates.schedule import Schedule
    from buffer.records import Memory
    from engram.recall.reader import Reader
    from engram.recall.selection import Selection

    Entry = tuple[int, Schedule | None]  # a position, and its next date if it has one

_APPOINTMENT_SECONDS = 3600  # one that has begun stays this long, for whoever is running late


def due_items(reader: Reader, filters: Selection, zone: tzinfo | None, until: float) -> list[Item]:
    """What is open and due by `until`, overdue tasks included, soonest first."""
    return items(reader, open_entries(reader, filters, zone, until=until)[:MOST_HITS], zone)


def open_entries(
    reader: Reader,
    filters: Selection,
    zone: tzinfo | None,
    since: float | None = None,
    until: float | None = None,
) -> list[Entry]:
    """Soonest first; without `until`, those that have no date follow.

    With `since`, a repeating one is given at its first date from then on.
    """
    now = time.time()
    dated, undated = [], []
    for seq, kind, data in _open_rows(reader, filters, now if since is None else since):
        schedule = schedule_in(wire.loads(data.encode()))
        if schedule is None:
            undated.append((seq, schedule))
            continue
        passed = now - (0 if schedule.all_day else _APPOINTMENT_SECONDS)
        floor = since if since is not None else passed if kind == "appointment" else None
        if floor is not None and schedule.ends(zone) < floor:
            if not schedule.every:
                continue
            schedule = _first_from(schedule, floor, zone)
        if until is None or schedule.starts(zone) <= until:
            dated.append((schedule.starts(zone), (seq, schedule)))
    dated.sort(key=lambda pair: pair[0])
    return [*(entry for _, entry in dated), *(undated if until is None else ())]


def _first_from(schedule: Schedule, moment: float, zone: tzinfo | None) -> Schedule:
    """The first repeat that has not ended by `moment`."""
    schedule = schedule.after(moment - 2 * 86_400, zone)
    while schedule.ends(zone) < moment:
        schedule = schedule.after(0, zone)
    return schedule


def items(reader: Reader, entries: list[Entry], zone: tzinfo | None) -> list[Item]:
    memories = reader.memories([seq for seq, _ in entries])
    return [_item(memories[seq], schedule, zone) for seq, schedule in entries]


def _item(memory: Memory, schedule: Schedule | None, zone: tzinfo | None) -> Item:
    if schedule is None:
        return {**memory, "due": None, "all_day": False, "overdue": False, "when": "no date"}
    due = schedule.due
    return {
        **memory,
        "due": clock.shown(clock.stamp(schedule.starts(zone))),
        "all_day": schedule.all_day,
        "overdue": memory["kind"] == "task" and schedule.ends(zone) < time.time(),
        "when": spoken(due.astimezone(zone) if isinstance(due, datetime) else due, schedule.every),
    }


def _open_rows(reader: Reader, filters: Selection, since: float) -> list[tuple[int, str, str]]:
    found = {
        row
        for where, bindings in filters.sql()
        for row in sqlite.rows(
            reader.db,
            "SELECT seq, kind, document -> 'data' FROM agenda INDEXED BY agenda_lapses "
            "CROSS JOIN versions NOT INDEXED USING (seq) CROSS JOIN documents USING (seq) "
            f"WHERE lapses >= ? AND {where}",
            *(since, *bindings),
        )
    }
    return sorted(found)
