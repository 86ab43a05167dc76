"""What the replica must be told beside an event, and what it must not believe of one."""

from __future__ import annotations

import apsw

from buffer.caller import EVIDENCE
from buffer.records import Event
from engram.store import rewrites
from engram.store.authority import VERSION_TYPES, by_script, confirmed_ids
from engram.store.bodies import apart_from
from engram.store.redaction import REDACTION_TYPE


def prepared(log: apsw.Connection, events: list[Event]) -> list[Event]:
    """A ruling travels with its version, which an agent's purge may have blanked there.

    An erasure has a script's rights there only if it had them here, and an imported one had not.
    """
    rulings = [event for event in events if event["type"] == "confirmed"]
    earlier = confirmed_ids(rulings) - {event["id"] for event in events}
    stored = rewrites.events_of(log, rewrites.memories_of(rulings))
    events = [e for e in stored if e["id"] in earlier and e["type"] in VERSION_TYPES] + events

    stones = [e for e in events if e["type"] == "purged" and e["body"].get("whole")]
    known = rewrites.events_of(log, rewrites.memories_of(stones))
    kept = {event["id"] for event in known if "text" in event["body"]}
    own = rewrites.bearing_on(log, ()).redactions.own
    held_back = {e["id"] for e in stones if not kept.isdisjoint(e["body"]["targets"])}
    held_back |= {e["id"] for e in events if e["type"] == REDACTION_TYPE} - own
    return [_as_anyones(e) if e["id"] in held_back and by_script(e) else e for e in events]


def _as_anyones(erasure: Event) -> Event:
    return erasure | {"body": {"trust": EVIDENCE, **apart_from(erasure["body"], ["scripted"])}}
