"""The moment that `--at`, `--since`, `--until` or `--as-of` names.

ISO 8601, epoch seconds and durations are read here, since `grammar` is slow to import.
"""

from __future__ import annotations

import time
from datetime import date, datetime, tzinfo

from buffer.clock import parse_duration
from buffer.errors import Refused

_EARLIEST, _LATEST = -2e9, 2e11  # the years 1906 and 8307


def moment_of(value: object, end_of_day: bool, zone: tzinfo | None = None) -> float:
    """Epoch seconds. With `end_of_day`, a day, a week or a month includes all of itself."""
    text = str(value).strip()
    try:
        if (moment := _exact(text)) is None:
            moment = _phrase(text, end_of_day, zone)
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
        "yesterday, last tuesday, May 2026 or 3d (ago)"
    )


def _exact(text: str) -> date | float | None:
    lowered = text.lower()
    whole_digits = len(text.partition(".")[0])
    if text.replace(".", "", 1).isdecimal() and whole_digits in (9, 10, 12, 13):
        return float(text) / (1000 if whole_digits > 10 else 1)
    if lowered == "now":
        return time.time()
    zoned = text.upper().replace(" UTC", "Z").replace(" GMT", "Z")
    try:
        return date.fromisoformat(text) if len(text) <= 10 else datetime.fromisoformat(zoned)
    except ValueError:
        pass
    try:
        return time.time() - parse_duration(lowered.removesuffix(" ago"))
    except Refused:
        return None


def _phrase(text: str, end_of_day: bool, zone: tzinfo | None) -> date:
    from buffer.dates import grammar, words

    try:
        found = grammar.read(words.plain(text), time.time(), zone, past=True)
    except words.Unclear as reason:
        raise Refused(f"{text[: words.LONGEST]!r} {reason}") from None
    if isinstance(found, date):
        return found
    return found.last if end_of_day else found.first
