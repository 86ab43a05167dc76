"""Due dates and repeats, from what people type to what is stored."""

from __future__ import annotations

import re
from datetime import UTC, date, datetime, tzinfo

from buffer.dates import grammar, zones
from buffer.dates.days import NO_SINGLE_DAY, Stretch
from buffer.dates.schedule import (
    FIELDS,
    NEVER,
    WEEKDAYS,
    Schedule,
    in_range,
    schedule_in,
    spoken,
)
from buffer.dates.words import LONGEST, WEEKDAY, Unclear, plain, span_in, weekday_number
from buffer.errors import Refused
from buffer.records import Data

_NAMED_REPEATS = {
    name: every
    for every, names in {
        "1d": "daily morning afternoon evening night", "1w": "weekly",
        "2w": "fortnight fortnightly", "1mo": "monthly", "3mo": "quarter quarterly",
        "1y": "yearly annually", WEEKDAYS: "weekday weekdays", NEVER: NEVER,
    }.items()
    for name in names.split()
}  # fmt: skip
_HOW = "write it like saturday, tomorrow 2pm, 9 Jan, in 3 weeks or 2027-01-09T14:00"


def resolved(data: Data, now: float, *, replacing: bool = False) -> Data:
    """`data` with `due` and `every` as they are stored: no longer relative to the writer."""
    zone = zones.named(data.get("zone"))
    every, weekday = parse_every(data["every"]) if data.get("every") else ("", "")
    if every == NEVER and not data.get("due"):
        raise Refused("to end a repeat, give the last date as due")
    every = "" if every == NEVER and not replacing else every
    due = parse_due(data.get("due") or weekday or "today", now, zone)
    if weekday and due.weekday() != weekday_number(weekday):
        raise Refused(f"{spoken(due)} does not fit the repeat {data['every']!r}")
    name = ""
    if isinstance(due, datetime):
        name = str(data.get("zone") or zones.local_name()).strip()
        name = "" if name.startswith(("+", "-")) else name  # `due` has the offset
        due = due.astimezone(zone)
    schedule = Schedule(due, every, name)
    if "first" in data:  # Engram's own output, fed back
        if schedule_in({"due": data["first"]}) is None:
            raise Refused("beside a date, the field `first` is where repeats count from; rename it")
        if (printed := schedule_in(data)) and printed.due == due:
            schedule.first = printed.first
    if every == WEEKDAYS and due.weekday() > 4:
        schedule = Schedule(schedule.after(0, zone).due, every, name)
    return {key: value for key, value in data.items() if key not in FIELDS} | schedule.fields()


def parse_due(value: object, now: float, zone: tzinfo | None) -> date:
    """A date, or with a time of day, a datetime that has its offset."""
    text = plain(value)
    try:
        due = _exact(text, zone) or grammar.read(text, now, zone, past=False)
        if isinstance(due, Stretch):
            raise Unclear(NO_SINGLE_DAY)
        if not in_range(due):
            raise Unclear(f"is in the year {due.year}, which is out of range")
    except Unclear as reason:
        raise Refused(f"{str(value)[:LONGEST]!r} {reason}") from None
    except (ValueError, OverflowError):
        raise Refused(f"{str(value)[:60]!r} is not a date; {_HOW}") from None
    return due


def parse_every(value: object) -> tuple[str, str]:
    """The repeat as it is stored, and the day of the week if it names one."""
    text = re.sub(r"^(?:every|each|on) ", "", plain(value)[:LONGEST])
    if text in _NAMED_REPEATS:
        return _NAMED_REPEATS[text], ""
    if match := re.fullmatch(rf"(other )?({WEEKDAY})s?", text):
        return "2w" if match[1] else "1w", match[2][:3]
    try:
        if text in ("biweekly", "bimonthly", "biannually"):
            raise Unclear("could be twice in that time or once in twice that time; write 2w or 2mo")
        if not (span := span_in(text) or span_in(f"1 {text}")):
            raise Unclear("is not a repeat; write it like 90d, 2w, 1mo, 1y, weekday or tuesday")
        every = f"{span[0]}{span[1]}"
        trial = schedule_in({"due": "2000-01-01", "every": every})
        if not (trial and trial.every):
            raise Unclear("is out of range: a repeat is from a day to 100 years")
    except Unclear as reason:
        raise Refused(f"every {str(value)[:60]!r} {reason}") from None
    return every, ""


def _exact(text: str, zone: tzinfo | None) -> date | None:
    """ISO 8601, or seconds or milliseconds since 1970."""
    if re.fullmatch(r"\d{10}(?:\.\d+)?|\d{13}", text):
        seconds = int(text[:10])
        return datetime.fromtimestamp(seconds, UTC)
    if re.fullmatch(r"\d{4}-\d\d-\d\d|\d{8}", text):
        return date.fromisoformat(text)
    if not re.fullmatch(r"\d{4}-\d\d-\d\d[t ]\d\d:[\d:.]+(?: ?(?:z|[+-][\d:]+))?", text):
        return None
    moment = datetime.fromisoformat(text.upper()).replace(microsecond=0)
    return moment if moment.tzinfo else grammar.only_reading(moment, zone)
