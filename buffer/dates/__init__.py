"""Dates and times as people write them."""

from buffer.clock import stamp


def parse_time(value: object, *, end_of_day: bool = False) -> str:
    """The stamp of a time as people write it. Without a zone it is local time."""
    from buffer.dates.moments import moment_of  # datetime is slow to import

    return stamp(moment_of(value, end_of_day))
