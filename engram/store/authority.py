"""Whose word an event carries, and so what it may change.

A change takes effect on a version of its own authority or less; otherwise it is a proposal. So too
for erasing: only a person's purge or redaction touches confirmed text.
"""

from __future__ import annotations

from collections.abc import Iterable

from buffer.caller import CONFIRMED, UNKNOWN
from buffer.records import Event

VERSION_TYPES = ("observed", "replaced")
RULING_TYPES = ("confirmed", "rejected")

# Between the two trusts stands what an import claims was confirmed: it keeps its place in the
# memory's history, but is shown as evidence and overrides nothing that a person confirmed here.
# A version marked as a `proposal` stands below them all, and so changes nothing by itself.
PROPOSAL, AGENT, CLAIMED, PERSON = -1, 0, 1, 2


def authority_of(event: Event) -> int:
    body = event["body"]
    if body.get("proposal") and event["type"] in VERSION_TYPES:
        return PROPOSAL
    return PERSON if body.get("trust") == CONFIRMED else int(bool(body.get("claimed")))


def confirmed_ids(events: Iterable[Event]) -> set[str]:
    """The events that a person wrote or ever ratified. A later rejection leaves them theirs."""
    ids = set()
    for event in events:
        if authority_of(event) == PERSON:
            ids.add(event["id"])
            ids.update(event["body"]["targets"] if event["type"] == "confirmed" else ())
    return ids


def by_script(erasure: Event) -> bool:
    """Whether a purge or a redaction had a person's rights in the home where it was made.

    No other home grants them. Those of the first release are unsigned, and count as a script's.
    """
    return bool(erasure["body"].get("scripted")) or "trust" not in erasure["body"]


def proposer_of(event: Event) -> str:
    """A file that nobody vouched for may call itself the person, and is not shown as them."""
    body = event["body"]
    if body.get("claimed"):
        return "an imported file"
    return "a script" if body.get("scripted") else body.get("agent") or UNKNOWN
