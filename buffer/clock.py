"""Times and durations. A stamp is UTC in one fixed width, so stamps sort as text."""

from __future__ import annotations

import time

from buffer.errors import Refused

_SECONDS_IN = {
    **dict.fromkeys(("s", "sec", "second"), 1),
    **dict.fromkeys(("m", "min", "minute"), 60),
    **dict.fromkeys(("h", "hr", "hour"), 3600),
    **dict.fromkeys(("d", "day"), 86_400),
    **dict.fromkeys(("w", "wk", "week"), 7 * 86_400),
    **dict.fromkeys(("mo", "month"), 30 * 86_400),
    **dict.fromkeys(("y", "yr", "year"), 365 * 86_400),
}
_last_microsecond = 0


def now() -> str:
    """Never the same stamp twice in a row, so that the lines of one file keep their order."""
    global _last_microsecond
    microsecond = time.time_ns() // 1000
    if 0 <= _last_microsecond - microsecond < 1_000_000:
        microsecond = _last_microsecond + 1
    _last_microsecond = microsecond
    return _stamp_of_microsecond(microsecond)


def stamp(epoch_seconds: float) -> str:
    return _stamp_of_microsecond(round(epoch_seconds * 1_000_000))


def _stamp_of_microsecond(microsecond: int) -> str:
    whole, fraction = divmod(microsecond, 1_000_000)
    return "%04d-%02d-%02dT%02d:%02d:%02d.%06dZ" % (*time.gmtime(whole)[:6], fraction)  # noqa: UP031


def seconds(stamp: str) -> float:
    from datetime import datetime

    return datetime.fromisoformat(stamp).timestamp()


def shown(stamp: str) -> str:
    return stamp.replace(".000000Z", "Z")


def parse_duration(text: str) -> float:
    """Seconds in `90s`, `30m`, `2h`, `7d`, `2 weeks`, `6mo` (of 30 days) or `1y`."""
    spelled = text.strip().lower()
    number = spelled.rstrip("abcdefghijklmnopqrstuvwxyz")
    word = spelled[len(number) :]
    if text.strip().endswith("M") and word == "m":
        raise Refused(f"{text!r} is ambiguous; write min for minutes, or mo for months")
    unit = _SECONDS_IN.get(word if len(word) <= 2 else word.removesuffix("s"))  # `ms` is no plural
    if unit and number.strip().replace(".", "", 1).isdecimal():
        duration = float(number) * unit
        if 0 < duration <= 1000 * _SECONDS_IN["y"]:
            return duration
    raise Refused(f"{text!r} is not a duration; write it like 90s, 30m, 2h, 7d, 2w, 6mo or 1y")
