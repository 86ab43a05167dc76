"""When a task or appointment falls, as its `data` says. `docs/agenda.md` describes the fields.

The start hook reads schedules, so this stays light; `grammar` understands what people type.
"""

from __future__ import annotations

from datetime import date, datetime, time, timedelta, tzinfo

from buffer.dates import zones
from buffer.errors import Refused
from buffer.kinds import DATED_KINDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from buffer.records import Body, Data, Dates

FIELDS = ("due", "every", "zone", "first")
DONE_FIELDS = ("done", "done_by")
DONE, REOPEN = "done", "reopen"  # the source of a version that ticks off, or takes that back
WEEKDAYS = "weekday"
NEVER = "never"  # as a replacement's repeat, it ends the one that would be carried over
_MOST_DAYS_IN = {"d": 1, "w": 7, "mo": 31, "y": 366}
_YEARS = range(1971, 3000)


class Schedule:
    """`due` is a date, which is that day wherever it is read, or a datetime with its offset."""

    def __init__(self, due: date, every: str = "", zone: str = "", first: date | None = None):
        self.due = due
        self.every = every
        self.zone = zone
        self.first = first or due

    @property
    def all_day(self) -> bool:
        return not isinstance(self.due, datetime)

    def fields(self) -> Data:
        fields = {"due": written(self.due), "every": self.every}
        fields["zone"] = "" if self.all_day else self.zone
        fields["first"] = written(self.first) if self.every and self.first != self.due else ""
        return {name: value for name, value in fields.items() if value}

    def starts(self, reader: tzinfo | None) -> float:
        if isinstance(self.due, datetime):
            return self.due.timestamp()
        return datetime.combine(self.due, time.min, reader).timestamp()

    def ends(self, reader: tzinfo | None) -> float:
        if isinstance(self.due, datetime):
            return self.due.timestamp()
        return datetime.combine(self.due, time.max, reader).timestamp()

    def after(self, moment: float, reader: tzinfo | None) -> Schedule:
        """The first repeat that starts after both `moment` and `due`.

        Each is counted from `first`, so a short month or a skipped hour moves no later one.
        """
        moment = max(moment, self.starts(reader))
        count, unit = _step(self.every)
        days = zones.wall_clock(moment, reader).toordinal() - self.first.toordinal()
        steps = max(days - 2, 0) // (count * _MOST_DAYS_IN[unit])
        while True:
            steps += 1
            due = self._repeat(steps * count, unit)
            repeat = Schedule(due, self.every, self.zone, self.first)
            if repeat.starts(reader) > moment and (self.every != WEEKDAYS or due.weekday() < 5):
                return repeat

    def _repeat(self, count: int, unit: str) -> date:
        if not isinstance(self.first, datetime):
            return shifted(self.first, count, unit)
        wall = datetime.combine(shifted(self.first.date(), count, unit), self.first.time())
        return zones.placed(wall, zones.named(self.zone) or self.first.tzinfo)


def schedule_in(data: Data | Dates) -> Schedule | None:
    """None if there is no date. An imported log may hold anything under these names."""
    if (due := _stored(data.get("due"))) is None:
        return None
    every, zone, first = str(data.get("every", "")), data.get("zone"), _stored(data.get("first"))
    try:
        if every:
            _step(every)
            zones.named(zone)
    except ValueError:
        every = ""
    except Refused:  # a zone that this machine does not know: keep to the stored offset
        zone = ""
    return Schedule(due, every, str(zone or ""), first if type(first) is type(due) else None)


def done_at(data: Data) -> date | None:
    """When it was last done."""
    return _stored(data.get("done"))


def finished(data: Data) -> bool:
    """What repeats is never finished: being done moves it on."""
    schedule = schedule_in(data)
    return bool(done_at(data)) and not (schedule and schedule.every)


def carried_over(old: Body, new: Body) -> Body:
    """The body of a replacement that gives data: dates and other data do not displace each other.

    A new date opens the task again, and its repeats count from there.
    """
    given, data = new.get("data"), old.get("data", {})
    if not given or new["source"] in (DONE, REOPEN) or new.get("kind", "task") not in DATED_KINDS:
        return new
    was_dated = old.get("kind") in DATED_KINDS
    if schedule_in(given) is None:
        timing = {name: data[name] for name in (*FIELDS, *DONE_FIELDS) if name in data}
        return new | {"data": timing | given} if was_dated else new
    stale = {*FIELDS, *DONE_FIELDS} - {"every"}
    merged = {name: value for name, value in data.items() if name not in stale} | given
    if merged.get("every") == NEVER:
        del merged["every"]
    return {"kind": old["kind"] if was_dated else "task", **new, "data": merged}


def shifted(day: date, count: int, unit: str) -> date:
    """A month after 31 January is the last day of February."""
    if unit in ("d", "w"):
        return day + timedelta(days=count * _MOST_DAYS_IN[unit])
    year, month = divmod(day.year * 12 + day.month + count * (12 if unit == "y" else 1), 12)
    last = date(year, month + 1, 1) - timedelta(days=1)
    return last.replace(day=min(day.day, last.day))


def written(due: date) -> str:
    return due.isoformat(timespec="seconds") if isinstance(due, datetime) else due.isoformat()


def spoken(due: date, every: str = "") -> str:
    """Such as `Tue 2027-01-05 14:00, every 2w`."""
    when = due.strftime("%a %Y-%m-%d %H:%M" if isinstance(due, datetime) else "%a %Y-%m-%d")
    return f"{when}, every {every}" if every else when


def in_range(due: date) -> bool:
    return due.year in _YEARS


def _stored(value: object) -> date | None:
    try:
        text = str(value)
        due = date.fromisoformat(text) if len(text) == 10 else datetime.fromisoformat(text)
    except ValueError:
        return None
    return due if in_range(due) and getattr(due, "tzinfo", True) else None


def _step(every: str) -> tuple[int, str]:
    if every == WEEKDAYS:
        return 1, "d"
    unit = every.lstrip("0123456789")
    count = int(every.removesuffix(unit))
    if not 0 < count * _MOST_DAYS_IN.get(unit, 0) <= 100 * _MOST_DAYS_IN["y"]:
        raise ValueError(every)
    return count, unit
