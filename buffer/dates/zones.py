"""Time zones by name, so that a writer or reader can tell the daemon which one it stands in."""

from __future__ import annotations

from datetime import UTC, datetime, tzinfo

from buffer.errors import Refused


def local_name() -> str:
    """Such as `Europe/Berlin`. A zone that has no name goes by its present offset, `+01:00`."""
    import warnings

    import tzlocal

    present = datetime.now().astimezone()

    try:
        with warnings.catch_warnings(action="ignore"):
            name = tzlocal.get_localzone_name()
        # It remembers its first answer, and can be misled by stale files in /etc.
        if name and datetime.now(named(name)).utcoffset() == present.utcoffset():
            return name
    except (LookupError, ValueError, OSError, Refused):
        pass
    return present.isoformat()[-6:]


def named(name: object) -> tzinfo | None:
    """None, for no name, is this process's own zone, as it is to `datetime`."""
    if not name:
        return None
    text = str(name).strip()
    try:
        if text.upper() in ("UTC", "Z"):
            return UTC
        if text.startswith(("+", "-")):
            return datetime.fromisoformat(f"2000-01-01T00:00{text}").tzinfo
        from zoneinfo import ZoneInfo

        return ZoneInfo(text)
    except (LookupError, ValueError, OSError) as error:
        raise Refused(
            f"{text[:60]!r} is not a time zone; write it like Europe/Berlin or +01:00"
        ) from error


def wall_clock(epoch_seconds: float, zone: tzinfo | None) -> datetime:
    return datetime.fromtimestamp(epoch_seconds, zone).replace(tzinfo=None)


def placed(wall: datetime, zone: tzinfo | None) -> datetime:
    """`wall` with its offset. A time that the clocks skip moves on by the length of the gap."""
    return datetime.fromtimestamp(wall.replace(tzinfo=zone).timestamp(), UTC).astimezone(zone)
