"""The day, or the run of days, that some words name.

With `past`, words that do not say which way they point, such as `monday` or `9 Jan`, name the
latest such day, and otherwise the coming one. dateutil reads calendar dates. It will make something
of almost any text, so it is given only what has the shape of one.
"""

from __future__ import annotations

import re
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from buffer.dates.schedule import shifted, spoken
from buffer.dates.words import (
    DAY_OF_MONTH,
    MONTH,
    ORDINAL,
    WEEKDAY,
    Unclear,
    month_number,
    span_in,
    weekday_number,
)

_NAMED_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1, "tmrw": 1, "day after tomorrow": 2}
_JUST_PAST = timedelta(days=31)
_DAY = timedelta(days=1)
NO_SINGLE_DAY = "names no single day; write it like saturday, 9 Jan or 2027-01-09"


class Stretch(NamedTuple):
    """Both ends belong to it."""

    first: date
    last: date


def days_named(text: str, today: date, *, past: bool) -> date | Stretch:
    if text in _NAMED_DAYS:
        return today + timedelta(days=_NAMED_DAYS[text])
    if offset := offset_in(text, past=past):
        if offset[1] in ("min", "h"):
            raise ValueError(text)
        return shifted(today, *offset)
    if re.fullmatch(r"(?:end|last day) of (?:the |this )?month", text):
        return around(today, "mo").last
    if match := re.fullmatch(rf"(?:(this|coming|this coming|next|last) )?({WEEKDAY})", text):
        return _weekday(weekday_number(match[2]), match[1], today, past)
    if stretch := _stretch(text, today, past):
        return stretch
    named = re.match(rf"({WEEKDAY})\.? (?:the )?", text)
    day = _calendar_day(text[named.end() :] if named else text, today, past)
    if named and day.weekday() != weekday_number(named[1]):
        raise Unclear(f"contradicts itself: that date is {spoken(day)}")
    return day


def offset_in(text: str, *, past: bool) -> tuple[int, str] | None:
    """The count and the unit of `in 3 days`. Of `3 days ago`, the count is negative."""
    bare = re.sub(r"^(?:in |within |\+)| from (?:now|today)$", "", text)
    back = bare == text and (past or text.endswith(" ago"))
    span = span_in(bare.removesuffix(" ago") if back else bare)
    return (-span[0], span[1]) if span and back else span


def around(day: date, unit: str) -> Stretch:
    """The calendar day, week, month or year that `day` lies in."""
    monday = day - timedelta(days=day.weekday())
    first = {"d": day, "w": monday, "mo": day.replace(day=1), "y": date(day.year, 1, 1)}[unit]
    return Stretch(first, shifted(first, 1, unit) - _DAY)


def _stretch(text: str, today: date, past: bool) -> Stretch | None:
    if match := re.fullmatch(r"(last|past|this|next) (week|month|year)", text):
        unit = "mo" if match[2] == "month" else match[2][0]
        whole = around(shifted(today, {"this": 0, "next": 1}.get(match[1], -1), unit), unit)
        return Stretch(whole.first, today) if match[1] == "past" else whole
    if match := re.fullmatch(rf"(?:in |during )?({MONTH})\.?(?: (\d{{4}}))?", text):
        month = month_number(match[1])
        year = int(match[2] or (today.year - 1 if month > today.month else today.year))
        return around(date(year, month, 1), "mo")
    if past and re.fullmatch(r"(?:in |during )?(?:19|20)\d\d", text):
        return around(date(int(text[-4:]), 1, 1), "y")
    if re.fullmatch(
        rf"(?:this |next |last )?(?:week|weekend|month|year|{MONTH}(?: \d{{4}})?)", text
    ):
        raise Unclear(NO_SINGLE_DAY)
    return None


def _weekday(weekday: int, which: str | None, today: date, past: bool) -> date:
    if which == "last" or (past and which in (None, "this")):
        latest = today - _DAY if which == "last" else today
        return latest - timedelta(days=(latest.weekday() - weekday) % 7)
    earliest = today + _DAY if which == "next" else today
    day = earliest + timedelta(days=(weekday - earliest.weekday()) % 7)
    # To some "next" is the coming one, to others next week's; and weeks start on Sunday or Monday.
    if which == "next" and (day - today).days <= max(
        6 - today.weekday(), 6 - today.isoweekday() % 7
    ):
        raise Unclear(f"could be {spoken(day)} or {spoken(day + 7 * _DAY)}; give the date")
    return day


def _calendar_day(text: str, today: date, past: bool) -> date:
    if re.fullmatch(ORDINAL, text):
        months = (shifted(today.replace(day=1), count, "mo") for count in range(-2, 3))
        return _nearest([day for month in months for day in _readings(text, month)], today, past)
    year_first = re.fullmatch(rf"\d{{4}}([-/. ])(?:\d\d?|{MONTH})\1\d\d?", text)
    numeric = re.fullmatch(r"\d\d?/\d\d?|\d\d?([-/.])\d\d?\1(\d\d|\d{4})", text)
    if not (year_first or numeric or re.fullmatch(rf"{DAY_OF_MONTH}(?:[ -]\d{{4}})?", text)):
        raise ValueError(text)
    if numeric and len(numeric[2] or "") == 2:
        raise Unclear("does not show which number is the year; write it like 2027-01-09")
    # With dots the day comes first everywhere.
    orders = (False,) if not numeric else (True,) if numeric[1] == "." else (False, True)
    readings = {day for order in orders for day in _in_any_year(text, today, past, order)}
    if len(readings) > 1:
        both = " or ".join(map(spoken, sorted(readings)))
        raise Unclear(f"could be {both}; write it like {max(readings)}")
    return min(readings)


def _in_any_year(text: str, today: date, past: bool, day_first: bool) -> list[date]:
    if re.search(r"\d{4}", text):
        return _readings(text, date(today.year, 1, 1), day_first=day_first)
    years = (date(year, 1, 1) for year in range(today.year - 8, today.year + 9))  # for 29 February
    if not (days := [day for year in years for day in _readings(text, year, day_first=day_first)]):
        return []
    nearest = _nearest(days, today, past)
    # Of what is due, one that has only just passed may be meant too.
    return [nearest] if past else [day for day in days if today - _JUST_PAST <= day <= nearest]


def _nearest(days: list[date], today: date, past: bool) -> date:
    if past:
        return max(day for day in days if day <= today)
    return min(day for day in days if day >= today)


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
