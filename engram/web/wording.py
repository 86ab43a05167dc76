"""How templates put times, numbers and stored text. Each gives plain text, never markup."""

from __future__ import annotations

import json
import re
from datetime import date, datetime

from buffer import clock
from buffer.dates.schedule import finished, schedule_in
from buffer.kinds import DATED_KINDS
from buffer.phrases import plain
from buffer.records import Memory

_SEARCHED_WORD = re.compile(r"\w{3,}")
_ENDING = re.compile(r"(?<=\w{4})(?:ies|ied|ing|es|ed|s|y)$")
_COMMON_WORDS = frozenset(
    "the and for are was not you our how why who what when where which does did with that this "
    "from".split()
)
_MOST_MARKED_WORDS = 20
_LEAD_IN = 60
_EDITORS = ("review", "edit")  # the sources of a version that corrects another
_BOX_COLUMNS, _MOST_BOX_ROWS = 90, 24


def _local(stamp: str) -> datetime:
    return datetime.fromtimestamp(clock.seconds(stamp))


def day(stamp: str) -> str:
    """Of a moment, or of a bare date."""
    then, today = _local(stamp).date(), date.today()
    near = {-1: "Tomorrow", 0: "Today", 1: "Yesterday"}.get((today - then).days)
    year = "" if then.year == today.year else f" {then.year}"
    return near or day_of_year(stamp) + year


def day_of_year(stamp: str) -> str:
    return f"{_local(stamp):%d %b}".lstrip("0")


def hour(stamp: str) -> str:
    return f"{_local(stamp):%H:%M}"


def moment(stamp: str) -> str:
    return f"{day(stamp)}, {hour(stamp)}"


def instant(stamp: str) -> str:
    """In full, for a filter."""
    return _local(stamp).astimezone().isoformat(" ")


def local_due(due: date) -> date:
    return due.astimezone() if isinstance(due, datetime) else due


def standing(memory: Memory) -> str:
    """When a task or an appointment is due, or that it is done."""
    if memory["kind"] not in DATED_KINDS:
        return ""
    if finished(memory["data"]):
        return "done"
    if not (schedule := schedule_in(memory["data"])):
        return ""
    when = (day if schedule.all_day else moment)(schedule.due.isoformat())
    return f"due {when}, every {schedule.every}" if schedule.every else f"due {when}"


def edited(memory: Memory) -> bool:
    return memory["source"] in _EDITORS and memory["id"] != memory["memory"]


def verbatim(value: object) -> str:
    """Text as it is, and anything else as JSON."""
    if isinstance(value, str) and value.strip():
        return value
    return json.dumps(value, ensure_ascii=False)


def rows(text: str, least: int) -> int:
    """Of a box that fits the text."""
    needed = sum(len(line) // _BOX_COLUMNS + 1 for line in text.split("\n"))
    return max(least, min(needed, _MOST_BOX_ROWS))


def number(count: float) -> str:
    return f"{count:,.0f}"


def excerpt(text: str, length: int, query: str = "") -> list[str]:
    """The part of `text` where it first meets the query, cut so that every other piece matches."""
    matching = _matching(query)
    first = matching.search(text) if matching else None
    start = max(first.start() - _LEAD_IN, 0) if first and first.end() > length else 0
    shown = f"…{text[start : start + length]}" if start else text[:length]
    if len(text) > start + length:
        shown += "…"
    return matching.split(shown) if matching else [shown]


def first_match(text: str, query: str) -> tuple[int, int]:
    """Where `text` first meets the query. The span is empty if it does not."""
    found = (matching := _matching(query)) and matching.search(text)
    return found.span() if found else (0, 0)


def _matching(query: str) -> re.Pattern[str] | None:
    words = [word for word in _SEARCHED_WORD.findall(query.lower()) if word not in _COMMON_WORDS]
    stems = [_ENDING.sub("", word) for word in words[:_MOST_MARKED_WORDS]]
    return re.compile(rf"\b((?:{'|'.join(stems)})\w*)", re.IGNORECASE) if stems else None


FILTERS = (
    *(day, day_of_year, hour, moment, instant, standing),
    *(number, plain, verbatim, excerpt, edited, rows),
)
