"""Giving a stored version its text back, from a copy that arrives with the text whole."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

import apsw

from buffer import clock
from buffer.records import Event
from buffer.redacted import MARKER
from engram.store import sqlite
from engram.store.authority import PERSON, VERSION_TYPES, authority_of, by_script, confirmed_ids
from engram.store.foreign import as_evidence
from engram.store.lineage import blanked, is_expiry
from engram.store.log import listed
from engram.store.rewrites import by_memory

# The stored versions that may have lost something.
DOUBTFUL = f"""+type IN {VERSION_TYPES} AND (
    body ->> 'text' IS NULL OR body ->> 'claimed' OR instr(body, '{MARKER}')
)"""


def held_whole(db: apsw.Connection, ids: Collection[str]) -> set[str]:
    """Those of `ids` to which another copy of the event could add nothing, not even trust."""
    return set(_ids_where(db, ids, f"(body ->> 'claimed' OR {DOUBTFUL}) IS NOT TRUE"))


def held_in_doubt(db: apsw.Connection, ids: Collection[str]) -> list[str]:
    return _ids_where(db, ids, DOUBTFUL)


def _ids_where(db: apsw.Connection, ids: Collection[str], condition: str) -> list[str]:
    sql = f"SELECT id FROM events WHERE id {sqlite.IN_LIST} AND {condition}"
    return [id_ for (id_,) in sqlite.rows(db, sql, listed(ids))]


def regained(stored: Sequence[Event], given: Sequence[Event], *, vouched: bool) -> Iterator[Event]:
    """The versions to store anew. `stored` has all that is known of their memories.

    What a wrong clock expired comes back from anywhere, unless a person ratified it. What an
    agent's purge or a stranger's redaction took from confirmed text comes back if it is `vouched`.
    """
    arriving = {event["id"]: event for event in given}
    ratified = confirmed_ids([*stored, *given])
    for events in by_memory(stored).values():
        purges = [each for each in events if each["type"] == "purged" and not is_expiry(each)]
        if any(authority_of(purge) == PERSON or by_script(purge) for purge in purges):
            continue
        for old in events:
            new = arriving.get(old["id"])
            if not new or not _is_copy(old, new) or new["body"].get("expires", "~") <= clock.now():
                continue
            confirmed = old["id"] in ratified
            if "text" in old["body"]:
                due = vouched and confirmed and _says_more(new, old)
            elif purges:
                due = vouched and confirmed
            else:
                due = "expires" in new["body"] and (vouched or not confirmed)
            if due:
                yield as_evidence(new) if old["body"].get("claimed") else new


def _is_copy(old: Event, new: Event) -> bool:
    whole = old["type"] in VERSION_TYPES and "text" in new["body"]
    return whole and as_evidence(blanked(new)) == as_evidence(blanked(old))


def _says_more(new: Event, old: Event) -> bool:
    """A copy that only claimed to be the person's gives way, whatever was done to it."""
    masks = [str(event["body"]).count(MARKER) for event in (new, old)]
    claim = old["body"].get("claimed") and not new["body"].get("claimed")
    return masks[0] < masks[1] or bool(claim and masks[0] == masks[1] and as_evidence(new) != old)
