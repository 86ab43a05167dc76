"""How templates put times, numbers and stored text. Each gives plain text, never markup."""

from __future__ import annotations

import re
from datetime import date, datetime

from buffer import clock
from buffer.phrases import plain

_SEARCHED_WORD = re.compile(r"\w{3,}")
_ENDING = re.compile(r"(?<=\w{4})(?:ies|ied|ing|es|ed|s|y)$")
_COMMON_WORDS = frozenset(
    "the and for are was not you our how why who what when where which does did with that this "
    "from".split()
)
_MOST_MARKED_WORDS = 20
_LEAD_IN = 60


def _local(stamp: str) -> datetime:
    return datetime.fromtimestamp(clock.seconds(stamp))


def day(stamp: str) -> str:
    """Of a moment, or of a bare date."""
    then, today = _local(stamp).date(), date.today()
    near = {0: "Today", 1: "Yesterday"}.get((today - then).days)
    year = "" if then.year == today.year else f" {then.year}"
    return near or day_of_year(stamp) + year


def day_of_year(stamp: str) -> str:
    return f"{_local(stamp):%d %b}".lstrip("0")


def hour(stamp: str) -> str:
    return f"{_local(stamp):%H:%M}"


def moment(stamp: str) -> str:
    return f"{day(stamp)}, {hour(stamp)}"


def number(count: float) -> str:
    return f"{count:,.0f}"


def excerpt(text: str, length: int, query: str = "") -> list[str]:
    """The part of `text` where it first meets the query, cut so that every other piece matches."""
    words = [word for word in _SEARCHED_WORD.findall(query.lower()) if word not in _COMMON_WORDS]
    stems = [_ENDING.sub("", word) for word in words[:_MOST_MARKED_WORDS]]
    matching = re.compile(rf"\b((?:{'|'.join(stems)})\w*)", re.IGNORECASE)
    first = matching.search(text) if words else None
    start = max(first.start() - _LEAD_IN, 0) if first and first.end() > length else 0
    shown = f"…{text[start : start + length]}" if start else text[:length]
    if len(text) > start + length:
        shown += "…"
    return matching.split(shown) if words else [shown]


FILTERS = (day, day_of_year, hour, moment, number, plain, excerpt)
