"""What the replica must be told beside an event, and what it must not believe of one."""

from __future__ import annotations

import apsw

from buffer.records import Event
from engram.store import rewrites
from engram.store.authority import VERSION_TYPES, by_script, confirmed_ids
from engram.store.redaction import REDACTION_TYPE


def with_ratified(log: apsw.Connection, events: list[Event]) -> list[Event]:
    """A ruling travels with its version, which an agent's purge may have blanked there."""
    rulings = [event for event in events if event["type"] == "confirmed"]
    earlier = confirmed_ids(rulings) - {event["id"] for event in events}
    stored = rewrites.events_of(log, rewrites.memories_of(rulings))
    return [e for e in stored if e["id"] in earlier and e["type"] in VERSION_TYPES] + events


def without_rights(log: apsw.Connection, events: list[Event]) -> set[str]:
    """The erasures that a script made in another home, and which were not obeyed in this one."""
    events = [event for event in events if event["type"] in rewrites.TYPES and by_script(event)]
    if not events:
        return set()
    stones = [e for e in events if e["type"] == "purged" and e["body"].get("whole")]
    known = rewrites.events_of(log, rewrites.memories_of(stones))
    kept = {event["id"] for event in known if "text" in event["body"]}
    own = rewrites.bearing_on(log, ()).redactions.own
    held_back = {e["id"] for e in stones if not kept.isdisjoint(e["body"]["targets"])}
    return held_back | {e["id"] for e in events if e["type"] == REDACTION_TYPE} - own
