"""The envelope that the log, the spool and exports share. `docs/formats.md` describes it."""

from __future__ import annotations

import os

from buffer import clock
from buffer.errors import Refused

TYPE_CHECKING = False
if TYPE_CHECKING:
    from buffer.records import Body, Event

FORMAT_VERSION = 1
_HEX = frozenset("0123456789abcdef")


def new_event(event_type: str, body: Body) -> Event:
    id_ = os.urandom(16).hex()
    return {"id": id_, "type": event_type, "v": FORMAT_VERSION, "time": clock.now(), "body": body}


def is_id(value: object, shortest: int = 32) -> bool:
    return isinstance(value, str) and shortest <= len(value) <= 32 and _HEX.issuperset(value)


def id_prefix(typed: object) -> str:
    prefix = str(typed).strip().lower()
    if not is_id(prefix, shortest=4):
        raise Refused(f"{str(typed)[:60]!r} is not an id: give 4 to 32 hexadecimal digits")
    return prefix


def check_stamp(value: object, name: str) -> None:
    try:
        if isinstance(value, str) and len(value) == 27 and value[-1] == "Z":
            clock.seconds(value)
            return
    except ValueError:
        pass
    raise Refused(f"{name} is not a time like 2026-05-08T13:56:00.000000Z")


def check_envelope(event: object) -> None:
    if not isinstance(event, dict) or not isinstance(event.get("body"), dict):
        raise Refused("not an Engram event: it has no body")
    if type(event.get("v")) is not int:
        raise Refused("the event's format version, v, is missing or not a number")
    if event["v"] != FORMAT_VERSION:
        raise Refused(
            f"the event has format {event.get('v')!r} and this Engram reads {FORMAT_VERSION}; "
            "upgrade Engram"
        )
    if not is_id(event.get("id")) or not isinstance(event.get("type"), str):
        raise Refused("the event lacks a valid id or type")
    check_stamp(event.get("time"), "the event's time")


def key_id(ref: str | None, key: str) -> str:
    """The id of the memory that `key` names in a project. It reveals neither."""
    import hashlib

    return hashlib.sha256(f"{ref or ''}\0{key}".encode()).hexdigest()[:32]
