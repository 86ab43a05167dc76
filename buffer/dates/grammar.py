"""Dates and times as people type them, for due dates, jots, filters and questions alike.

Whatever has two readings is refused.
"""

from __future__ import annotations

import re
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from buffer.clock import parse_duration
from buffer.dates import zones
from buffer.dates.days import NO_SINGLE_DAY, Stretch, days_named, offset_in
from buffer.dates.words import CLOCK, LONGEST, PART_OF_DAY, WEEKDAY, Unclear

# The hours that each part of the day tells apart, and their half of the clock.
_HALVES = {
    "morning": (range(1, 12), "am"),
    "afternoon": ((12, *range(1, 7)), "pm"),
    "evening": (range(4, 12), "pm"),
    "night": (range(5, 12), "pm"),
}
_FROM_HOUR_TO_HOUR = {
    "morning": (0, 12),
    "afternoon": (12, 18),
    "evening": (17, 24),
    "night": (17, 30),
}


def read(text: str, now: float, zone: tzinfo | None, *, past: bool) -> date | Stretch:
    """`text` is `plain`. With a time of day it gives a datetime. `past` is as for `days_named`."""
    if len(text) > LONGEST or (past and not text):
        raise ValueError(text)
    text, zone = _without_zone(
        re.sub(r"^(?:(?:due|by|on|the) )+", "", text.removesuffix(".")), zone
    )
    offset = (0, "min") if text == "now" else offset_in(text, past=past)
    if offset and (offset[1] in ("min", "h") or (past and offset[0] < 0)):
        moment = datetime.fromtimestamp(now + offset[0] * parse_duration(f"1{offset[1]}"), UTC)
        return moment if past else moment.replace(second=0, microsecond=0)
    # A past date with its year is taken as programs print it: by the 24-hour clock, unquestioned.
    if printed := past and bool(re.search(r"\d{4}", text)):
        text = re.sub(r":(\d)\b", r":0\1", re.sub(rf"^{WEEKDAY} (?:the )?", "", text))
    wall = zones.wall_clock(now, zone)
    text, part = without_part_of_day(text)
    clock = re.search(rf"(?:^| )(?:at |@ ?)?({CLOCK})(?: on)?(?: the)?(?: |$)", text)
    clock = clock or re.search(r"(?:^| )(?:at |@ ?)(\d\d?)(?: on)?(?: |$)", text)
    if not clock:
        days = days_named(text or "today", wall.date(), past=past)
        return _part_of(days, part) if past and part and isinstance(days, date) else days
    rest = f"{text[: clock.start()]} {text[clock.end() :]}".strip()
    at = _clock(clock[1], part, printed)
    day = days_named(rest or "today", _counted_from(wall, rest, at, past), past=past)
    if isinstance(day, Stretch):
        raise Unclear(NO_SINGLE_DAY)
    moment = datetime.combine(day, at)
    return moment.replace(tzinfo=zone) if printed else only_reading(moment, zone)


def without_part_of_day(text: str) -> tuple[str, str]:
    text = re.sub(rf"\bthis (?={PART_OF_DAY})", "today ", text.replace("tonight", "this night"))
    text = text.replace("last night", "yesterday night")
    text = re.sub(r"^(?:eod|end of (?:the )?day)$", "today", text)
    part = re.search(PART_OF_DAY, text)
    rest = re.sub(rf"(?:^| )(?:in the |at )?{PART_OF_DAY}\b", "", text).strip()
    return rest, part[0] if part else ""


def only_reading(wall: datetime, zone: tzinfo | None) -> datetime:
    early, late = (zones.placed(wall.replace(fold=fold), zone) for fold in (0, 1))
    if early.replace(tzinfo=None) != wall:
        raise Unclear(f"does not exist: the clocks skip {wall:%H:%M} on {wall:%Y-%m-%d}")
    if early.utcoffset() != late.utcoffset():
        both = " or ".join(each.isoformat(timespec="minutes") for each in (early, late))
        raise Unclear(f"comes twice, as the clocks go back; write {both}")
    return early


def _without_zone(text: str, zone: tzinfo | None) -> tuple[str, tzinfo | None]:
    """An offset counts only after seconds: `9:00-10:00` is no time in Hawaii."""
    if text.endswith((" utc", " gmt")):
        return text[:-4], UTC
    if offset := re.search(r"(?<=\d)(:\d\d?:\d\d?) ?(z|[+-]\d\d:?\d\d)$", text):
        return text[: offset.end(1)], zones.named(offset[2])
    return text, zone


def _counted_from(wall: datetime, day: str, at: time, past: bool) -> date:
    """Today is not the coming `2pm` or `friday 2pm` once that has passed, nor the latest before."""
    now = wall.time().replace(second=0, microsecond=0)
    if past and re.fullmatch(rf"|{WEEKDAY}", day) and at > now:
        return wall.date() - timedelta(days=1)
    if not past and re.fullmatch(rf"|(?:this )?(?:coming )?{WEEKDAY}", day) and at < now:
        return wall.date() + timedelta(days=1)
    return wall.date()


def _part_of(day: date, part: str) -> Stretch:
    midnight = datetime.combine(day, time.min)
    first, following = (midnight + timedelta(hours=hour) for hour in _FROM_HOUR_TO_HOUR[part])
    return Stretch(first, following - timedelta.resolution)


def _clock(text: str, part_of_day: str, printed: bool) -> time:
    from dateutil import parser

    if text == "midnight" or (part_of_day == "night" and re.match(r"12\b", text)):
        raise Unclear("could be the start or the end of that day; write 00:00 or 23:59")
    if text in ("noon", "midday"):
        return time(12)
    hour = int(re.split(r"\D", text)[0])
    if "m" in text and not 1 <= hour <= 12:  # dateutil would read 13am as 13:00
        raise ValueError(text)
    hours, half = _HALVES.get(part_of_day, ((), ""))
    if "m" not in text and hour in hours:
        text += half
    if text.isdecimal():
        if hour <= 12:
            raise Unclear(f"does not say which {text} o'clock; write it like 2pm or 14:00")
        return time(hour)
    if re.fullmatch(r"[1-7]:[\d:]+", text) and not printed:
        raise Unclear(f"could be {text}am or {text}pm; say which, or use the 24-hour clock")
    return parser.parse(re.sub(r"(?<=\d)\.(?=\d)", ":", text)).time()
