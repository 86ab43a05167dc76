"""A confirmed memory that was promoted comes back when an agent takes its note out of sight.

The note's sections are evidence, which anyone may forget, replace or purge.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence

from buffer.caller import CONFIRMED, EVIDENCE
from buffer.events import is_id, new_event
from buffer.records import Body, Event
from engram.store.authority import PERSON, authority_of, by_script
from engram.store.bodies import ids_in
from engram.store.lineage import CURRENT, FORGOTTEN, Lineage, fold, following
from engram.store.log import Log, listed
from engram.store.rewrites import by_memory
from engram.store.sqlite import IN_LIST

SOURCE = "vault"
ENGRAM = "engram"  # signs what nobody asked for, such as retiring the sections of a deleted note
_SECTIONS = f"""
SELECT DISTINCT memory FROM events WHERE (id {IN_LIST} OR memory {IN_LIST})
AND body ->> 'source' = '{SOURCE}' AND body -> '$.data.derived_from' IS NOT NULL
"""


async def undone_by(
    events: Sequence[Event], log: Log, erasing: Collection[str] = ()
) -> list[Event]:
    """The `restored` events to commit with `events`."""
    changes = [event for event in events if _lacks_the_right(event, erasing)]
    if not changes:
        return []
    named = [id_ for event in changes for id_ in _named_by(event)]
    purged = [event["body"]["memory"] for event in changes if event["type"] == "purged"]
    sections = [memory for (memory,) in await log.rows(_SECTIONS, listed(named), listed(purged))]
    if not sections:
        return []
    changing, bereft = by_memory(changes), set()
    for memory, stored in (await log.events_of(sections)).items():
        bereft |= _stands_for(fold(stored)) - _stands_for(_with(stored, changing[memory]))
    arriving = by_memory(event for event in events if event["body"].get("memory") in bereft)
    return [
        restoration
        for memory, stored in (await log.events_of(bereft)).items()
        for restoration in _restorations(_with(stored, arriving[memory]))
    ]


def _named_by(event: Event) -> list[str]:
    return ids_in(event["body"], ("targets", "replaces"))


def _lacks_the_right(event: Event, erasing: Collection[str]) -> bool:
    """A person has it, and so have the note's own file and a script that purges in this home."""
    body = event["body"]
    if "memory" not in body or authority_of(event) == PERSON:
        return False
    if event["type"] == "purged":
        return not (by_script(event) and any(id_ in erasing for id_ in body["targets"]))
    by_file = body.get("source") == SOURCE or (body.get("retired") and body.get("agent") == ENGRAM)
    return bool(_named_by(event)) and not by_file


def _with(stored: list[Event], arriving: list[Event]) -> Lineage:
    return fold({event["id"]: event for event in (*arriving, *stored)}.values())


def _stands_for(section: Lineage) -> set[str]:
    bodies = (each.body for each in section.in_state(CURRENT) if each.body["source"] == SOURCE)
    lists = (body.get("data", {}).get("derived_from") for body in bodies)
    return {memory for each in lists if isinstance(each, list) for memory in each if is_id(memory)}


def _restorations(lineage: Lineage) -> list[Event]:
    """Each has its promotion's authority, or it could not undo it."""
    promotions = {event["id"] for event in lineage.events if event["body"].get("promoted")}
    events = []
    for version in lineage.in_state(FORGOTTEN):
        if version.authority and (targets := sorted(promotions & version.forgotten_by.keys())):
            body: Body = {"memory": version.body["memory"], "targets": targets, "agent": ENGRAM}
            if any(authority_of(e) == PERSON for e in lineage.events if e["id"] in targets):
                body["trust"] = CONFIRMED
            else:
                body |= {"trust": EVIDENCE, "claimed": True}
            events.append(following(new_event("restored", body), lineage.latest))
    return events
