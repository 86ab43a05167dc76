"""Finding the time that a question names, such as "last Tuesday". `days` then reads it."""

from __future__ import annotations

import re
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from buffer.dates.days import Stretch, around, days_named, offset_in
from buffer.dates.grammar import without_part_of_day
from buffer.dates.words import DAY_NUMBER, MONTH, WEEKDAY, month_number

_YEAR = r"(?:19|20)\d\d\b"
_PERIOD = re.compile(
    rf"""\b(?:
        {_YEAR}-\d\d-\d\d
      | (?P<lead>(?:in|during|of|since)\ )?(?:(?P<day_first>{DAY_NUMBER})\ (?:of\ )?)?
        (?P<month>{MONTH})\b\.?,?(?:\ (?P<day>{DAY_NUMBER})\b,?)?(?:\ (?P<year>{_YEAR}))?
      | (?:\d{{1,3}}|a|one|two|three|four|five|six)\ (?:day|week|month|year)s?\ ago
      | (?:last|this|past)\ (?:week|month|year)\b
      | (?:last\ )?{WEEKDAY}(?<=day)\b
      | (?:today|this\ morning|tonight|yesterday|last\ night)\b
      | (?:in|during|of|spring|summer|autumn|fall|winter)\ (?P<whole_year>{_YEAR})
    )""",
    re.IGNORECASE | re.VERBOSE,
)


class Period(NamedTuple):
    words: str
    start: float
    end: float


def period_in(query: str, today: date, latest: date) -> Period | None:
    """A month without a year is its last occurrence by `latest`, the newest memory's date."""
    for match in _PERIOD.finditer(query):
        if match["month"] and not any(match.group("day_first", "day", "year", "lead")):
            continue  # "may", "march"
        try:
            first, last = _days(_date_words(match, latest), today)
        except (ValueError, OverflowError):  # such as 31 June
            continue
        edges = first, last + timedelta(days=1)
        return Period(match[0], *(datetime.combine(day, time.min).timestamp() for day in edges))
    return None


def _date_words(match: re.Match[str], latest: date) -> str:
    if not (month := match["month"]):
        return match["whole_year"] or without_part_of_day(match[0].lower())[0]
    year = latest.year - 1 if month_number(month.lower()) > latest.month else latest.year
    day = match["day_first"] or match["day"] or ""
    return f"{day} {month} {match['year'] or year}".strip().lower()


def _days(words: str, today: date) -> Stretch:
    """A question is vaguer than a filter: by "two weeks ago" it means any day of that week."""
    days = days_named(words, today, past=True)
    if isinstance(days, Stretch):
        return days
    offset = offset_in(words, past=True)
    return around(days, offset[1] if offset else "d")
