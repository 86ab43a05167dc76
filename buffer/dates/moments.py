"""The spellings of a moment that `--at`, `--since`, `--until` and `--as-of` take."""

from __future__ import annotations

import time
from datetime import date, datetime, timedelta, tzinfo

from buffer.clock import parse_duration
from buffer.errors import Refused

_NAMED_DAYS = {"today": 0, "yesterday": 1}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DATE_FORMATS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y"),
    *("%d-%m-%Y", "%m-%d-%Y", "%d-%b-%Y", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y"),
    *("%a %d %b %Y", "%A %B %d %Y", "%A %d %B %Y"),
)
_TIME_FORMATS = (
    *("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p", " %H:%M:%S %z", " %H:%M:%S%z"),
)
_EARLIEST, _LATEST = -2e9, 2e11  # the years 1906 and 8307


def moment_of(value: object, end_of_day: bool, zone: tzinfo | None = None) -> float:
    """Epoch seconds. With `end_of_day`, a bare date includes all of that day."""
    text = str(value).strip()
    try:
        moment = _parse(text, zone)
        if isinstance(moment, datetime):
            moment = moment.replace(tzinfo=moment.tzinfo or zone).timestamp()
        elif isinstance(moment, date):
            edge = datetime.max.time() if end_of_day else datetime.min.time()
            moment = datetime.combine(moment, edge, zone).timestamp()
        if _EARLIEST < moment < _LATEST:
            return moment
    except (ValueError, OverflowError):
        pass
    raise Refused(
        f"{text[:60]!r} is not a time; write it like 2026-05-08, 2026-05-08T13:56:00Z, "
        "yesterday, monday or 3d (ago)"
    )


def _parse(text: str, zone: tzinfo | None) -> date | float:
    lowered = text.lower()
    whole_digits = len(text.partition(".")[0])
    if text.replace(".", "", 1).isdecimal() and whole_digits in (9, 10, 12, 13):
        return float(text) / (1000 if whole_digits > 10 else 1)
    if lowered == "now":
        return time.time()
    if lowered in _NAMED_DAYS:
        return datetime.now(zone).date() - timedelta(days=_NAMED_DAYS[lowered])
    for number, name in enumerate(_WEEKDAYS):
        if lowered in (name, name[:3]):  # the latest, which may be today
            today = datetime.now(zone).date()
            return today - timedelta(days=(today.weekday() - number) % 7)
    zoned = text.upper().replace(" UTC", "Z").replace(" GMT", "Z")
    try:
        return date.fromisoformat(text) if len(text) <= 10 else datetime.fromisoformat(zoned)
    except ValueError:
        pass
    try:
        return time.time() - parse_duration(lowered.removesuffix(" ago"))
    except Refused:
        return _parse_spelled(text, " ".join(zoned.replace(",", " ").split()))


def _parse_spelled(text: str, plain: str) -> date:
    readings: set[date] = set()
    for time_format in _TIME_FORMATS[1:] if ":" in plain else _TIME_FORMATS[:1]:
        for date_format in _DATE_FORMATS:
            try:
                moment = datetime.strptime(plain, date_format + time_format)
            except ValueError:
                continue
            readings.add(moment if time_format else moment.date())
        if len(readings) > 1:
            both = " or ".join(sorted(reading.isoformat() for reading in readings))
            raise Refused(f"{text!r} could be {both}; write the year first")
        if readings:
            return readings.pop()
    raise ValueError(text)
