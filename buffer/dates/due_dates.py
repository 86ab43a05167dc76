"""Coming dates and repeats as people type them.

dateutil reads calendar dates and clock times. It will make something of almost any text, so it is
given only what has the shape of one, and whatever has two readings is refused.
"""

from __future__ import annotations

import re
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from buffer.dates import zones
from buffer.dates.schedule import (
    FIELDS,
    NEVER,
    WEEKDAYS,
    Schedule,
    in_range,
    schedule_in,
    shifted,
    spoken,
)
from buffer.errors import Refused
from buffer.records import Data

WEEKDAY = (
    r"(?:mon(?:day)?|tue(?:s|sday)?|wed(?:s|nesday)?|thu(?:rs?|rsday)?|fri(?:day)?"
    r"|sat(?:urday)?|sun(?:day)?)"
)
MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
ORDINAL = r"\d\d?(?:st|nd|rd|th)"
_DAY_NUMBER = r"\d\d?(?:st|nd|rd|th)?"
SPELLED_DATE = (
    rf"(?:{MONTH}\.?[ -](?:the )?{_DAY_NUMBER}|{_DAY_NUMBER}\.?[ -](?:of )?{MONTH})"
    r"(?:(?:, |[ -])(?:19|2\d)\d\d)?"
)
CLOCK = r"(?:\d\d?(?:[:.]\d\d){0,2} ?[ap](?:m|\.m\.?)|\d\d?(?::\d\d){1,2}|noon|midday|midnight)"
_NUMBERS = {"a": 1, "an": 1, "other": 2} | {
    word: number
    for number, word in enumerate(
        ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"), 1
    )
}
COUNT = rf"(?:\d{{1,5}} ?|(?:{'|'.join(_NUMBERS)}) )"
UNIT = r"(?:min(?:ute)?s?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:(?:ee)?ks?)?|mo(?:nth)?s?|y(?:(?:ea)?rs?)?|m)"  # noqa: E501
PART_OF_DAY = r"(?:morning|afternoon|evening|night)"

_NAMED_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1, "tmrw": 1, "day after tomorrow": 2}
# The hours that each part of the day tells apart, and their half of the clock.
_HALVES = {
    "morning": (range(1, 12), "am"),
    "afternoon": ((12, *range(1, 7)), "pm"),
    "evening": (range(4, 12), "pm"),
    "night": (range(5, 12), "pm"),
}
_NAMED_REPEATS = {
    name: every
    for every, names in {
        "1d": "daily morning afternoon evening night", "1w": "weekly",
        "2w": "fortnight fortnightly", "1mo": "monthly", "3mo": "quarter quarterly",
        "1y": "yearly annually", WEEKDAYS: "weekday weekdays", NEVER: NEVER,
    }.items()
    for name in names.split()
}  # fmt: skip
_DAY_NAMES = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_LONGEST = 100
_JUST_PAST = timedelta(days=31)
_HOW = "write it like saturday, tomorrow 2pm, 9 Jan, in 3 weeks or 2027-01-09T14:00"


class _Unclear(Exception):
    """Its message completes a sentence that begins with what was typed."""


def resolved(data: Data, now: float, *, replacing: bool = False) -> Data:
    """`data` with `due` and `every` as they are stored: no longer relative to the writer."""
    zone = zones.named(data.get("zone"))
    every, weekday = parse_every(data["every"]) if data.get("every") else ("", "")
    if every == NEVER and not data.get("due"):
        raise Refused("to end a repeat, give the last date as due")
    every = "" if every == NEVER and not replacing else every
    due = parse_due(data.get("due") or weekday or "today", now, zone)
    if weekday and due.weekday() != _DAY_NAMES.index(weekday):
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
    text = _plain(value)
    try:
        if len(text) > _LONGEST:
            raise ValueError(text)
        due = _exact(text, zone) or _phrase(text, now, zone)
        if not in_range(due):
            raise _Unclear(f"is in the year {due.year}, which is out of range")
    except _Unclear as reason:
        raise Refused(f"{str(value)[:_LONGEST]!r} {reason}") from None
    except (ValueError, OverflowError):
        raise Refused(f"{str(value)[:60]!r} is not a date; {_HOW}") from None
    return due


def parse_every(value: object) -> tuple[str, str]:
    """The repeat as it is stored, and the day of the week if it names one."""
    text = re.sub(r"^(?:every|each|on) ", "", _plain(value)[:_LONGEST])
    if text in _NAMED_REPEATS:
        return _NAMED_REPEATS[text], ""
    if match := re.fullmatch(rf"(other )?({WEEKDAY})s?", text):
        return "2w" if match[1] else "1w", match[2][:3]
    try:
        if text in ("biweekly", "bimonthly", "biannually"):
            raise _Unclear(
                "could be twice in that time or once in twice that time; write 2w or 2mo"
            )
        if not (span := _span(text) or _span(f"1 {text}")):
            raise _Unclear("is not a repeat; write it like 90d, 2w, 1mo, 1y, weekday or tuesday")
        every = f"{span[0]}{span[1]}"
        trial = schedule_in({"due": "2000-01-01", "every": every})
        if not (trial and trial.every):
            raise _Unclear("is out of range: a repeat is from a day to 100 years")
    except _Unclear as reason:
        raise Refused(f"every {str(value)[:60]!r} {reason}") from None
    return every, ""


def _plain(value: object) -> str:
    return " ".join(str(value).lower().replace(",", " ").split())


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
    return moment if moment.tzinfo else _only_reading(moment, zone)


def _phrase(text: str, now: float, zone: tzinfo | None) -> date:
    text = re.sub(r"^(?:(?:due|by|on|the) )+", "", text.removesuffix("."))
    if text.endswith((" utc", " gmt")):
        text, zone = text[:-4], UTC
    span = (0, "min") if text == "now" else _span(_without_in(text))
    if span and span[1] in ("min", "h"):
        seconds = span[0] * (60 if span[1] == "min" else 3600)
        return datetime.fromtimestamp(now + seconds, UTC).replace(second=0, microsecond=0)
    wall = zones.wall_clock(now, zone)
    text, part = _without_part_of_day(text)
    clock = re.search(rf"(?:^| )(?:at |@ ?)?({CLOCK})(?: on)?(?: the)?(?: |$)", text)
    clock = clock or re.search(r"(?:^| )(?:at |@ ?)(\d\d?)(?: on)?(?: |$)", text)
    if not clock:
        return _day(text, wall.date(), over=False)
    rest = f"{text[: clock.start()]} {text[clock.end() :]}".strip()
    hour_and_minute = _clock(clock[1], part)
    day = _day(
        rest, wall.date(), over=hour_and_minute < wall.time().replace(second=0, microsecond=0)
    )
    return _only_reading(datetime.combine(day, hour_and_minute), zone)


def _without_part_of_day(text: str) -> tuple[str, str]:
    text = re.sub(rf"\bthis (?={PART_OF_DAY})", "today ", text.replace("tonight", "this night"))
    text = re.sub(r"^(?:eod|end of (?:the )?day)$", "today", text)
    part = re.search(PART_OF_DAY, text)
    rest = re.sub(rf"(?:^| )(?:in the |at )?{PART_OF_DAY}\b", "", text).strip()
    return rest, part[0] if part else ""


def _clock(text: str, part_of_day: str) -> time:
    from dateutil import parser

    if text == "midnight" or (part_of_day == "night" and re.match(r"12\b", text)):
        raise _Unclear("could be the start or the end of that day; write 00:00 or 23:59")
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
            raise _Unclear(f"does not say which {text} o'clock; write it like 2pm or 14:00")
        return time(hour)
    if re.fullmatch(r"[1-7]:[\d:]+", text):
        raise _Unclear(f"could be {text}am or {text}pm; say which, or use the 24-hour clock")
    return parser.parse(re.sub(r"(?<=\d)\.(?=\d)", ":", text)).time()


def _day(text: str, today: date, *, over: bool) -> date:
    """`over` says that the time of day has passed, so that today is not the coming one."""
    earliest = today + timedelta(days=over)
    if not text:
        return earliest
    if text in _NAMED_DAYS:
        return today + timedelta(days=_NAMED_DAYS[text])
    if span := _span(_without_in(text)):
        if span[1] in ("min", "h"):
            raise ValueError(text)
        return shifted(today, *span)
    if re.fullmatch(r"(?:end|last day) of (?:the |this )?month", text):
        return shifted(today.replace(day=1), 1, "mo") - timedelta(days=1)
    if match := re.fullmatch(rf"(?:(this|coming|this coming|next) )?({WEEKDAY})", text):
        weekday = _DAY_NAMES.index(match[2][:3])
        return _next(weekday, today) if match[1] == "next" else _coming(weekday, earliest)
    if re.fullmatch(rf"(?:this |next )?(?:week|weekend|month|year|{MONTH}(?: \d{{4}})?)", text):
        raise _Unclear(f"names no single day; {_HOW}")
    named = re.match(rf"({WEEKDAY})\.? (?:the )?", text)
    day = _calendar_day(text[named.end() :] if named else text, today)
    if named and day.weekday() != _DAY_NAMES.index(named[1][:3]):
        raise _Unclear(f"contradicts itself: that date is {spoken(day)}")
    return day


def _coming(weekday: int, earliest: date) -> date:
    return earliest + timedelta(days=(weekday - earliest.weekday()) % 7)


def _next(weekday: int, today: date) -> date:
    """To some it is the coming one, to others next week's; and weeks start on Sunday or Monday."""
    day = _coming(weekday, today + timedelta(days=1))
    if (day - today).days <= max(6 - today.weekday(), 6 - today.isoweekday() % 7):
        raise _Unclear(
            f"could be {spoken(day)} or {spoken(day + timedelta(days=7))}; give the date"
        )
    return day


def _calendar_day(text: str, today: date) -> date:
    if re.fullmatch(ORDINAL, text):
        months = (shifted(today.replace(day=1), count, "mo") for count in range(3))
        days = (day for month in months for day in _readings(text, month))
        return min(day for day in days if day >= today)
    year_first = re.fullmatch(rf"\d{{4}}([-/. ])(?:\d\d?|{MONTH})\1\d\d?", text)
    numeric = re.fullmatch(r"\d\d?/\d\d?|\d\d?([-/.])\d\d?\1(\d\d|\d{4})", text)
    if not (year_first or numeric or re.fullmatch(SPELLED_DATE, text)):
        raise ValueError(text)
    if numeric and len(numeric[2] or "") == 2:
        raise _Unclear("does not show which number is the year; write it like 2027-01-09")
    # With dots the day comes first everywhere.
    orders = (False,) if not numeric else (True,) if numeric[1] == "." else (False, True)
    readings = {day for order in orders for day in _in_any_year(text, today, day_first=order)}
    if len(readings) > 1:
        both = " or ".join(map(spoken, sorted(readings)))
        raise _Unclear(f"could be {both}; write it like {max(readings)}")
    return min(readings)


def _in_any_year(text: str, today: date, *, day_first: bool) -> list[date]:
    """Without a year it is the coming one, though one that has only just passed may be meant."""
    years = (date(year, 1, 1) for year in range(today.year - 1, today.year + 9))
    days = sorted({day for year in years for day in _readings(text, year, day_first=day_first)})
    if len(days) < 2:
        return days
    coming = min(day for day in days if day >= today)
    return [day for day in days if today - _JUST_PAST <= day <= coming]


def _readings(text: str, default: date, *, day_first: bool = False) -> list[date]:
    """`default` fills in what is not said. A day that its month lacks has no reading."""
    from dateutil import parser

    try:
        day = parser.parse(
            text.replace("the ", ""),
            default=datetime.combine(default, time.min),
            dayfirst=day_first,
        ).date()
    except ValueError:
        return []
    # dateutil takes a number that cannot be a day for a year, and then makes up the day.
    said = {int(number) for number in re.findall(r"\d+", text)}
    made_up = day.day not in said or (day.year != default.year and day.year not in said)
    return [] if made_up else [day]


def _without_in(text: str) -> str:
    return re.sub(r"^(?:in |within |\+)| from (?:now|today)$", "", text)


def _span(text: str) -> tuple[int, str] | None:
    if not (match := re.fullmatch(rf"({COUNT})({UNIT})", text)):
        return None
    count, unit = match[1].strip(), match[2]
    if unit == "m":
        raise _Unclear(f"could be minutes or months; write {count}min or {count}mo")
    short = "min" if unit.startswith("min") else "mo" if unit.startswith("mo") else unit[0]
    return _NUMBERS.get(count) or int(count), short


def _only_reading(wall: datetime, zone: tzinfo | None) -> datetime:
    early, late = (zones.placed(wall.replace(fold=fold), zone) for fold in (0, 1))
    if early.replace(tzinfo=None) != wall:
        raise _Unclear(f"does not exist: the clocks skip {wall:%H:%M} on {wall:%Y-%m-%d}")
    if early.utcoffset() != late.utcoffset():
        both = " or ".join(each.isoformat(timespec="minutes") for each in (early, late))
        raise _Unclear(f"comes twice, as the clocks go back; write {both}")
    return early
