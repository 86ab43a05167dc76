"""What a person's ruling on someone else's purge or redaction takes, beside the ruling itself."""

from __future__ import annotations

from buffer.caller import CONFIRMED, PERSON
from buffer.errors import Refused
from buffer.events import new_event
from buffer.records import Body, Event, Signature
from engram.store import erasures, picking
from engram.store.bodies import apart_from
from engram.store.lineage import CURRENT, PURGE, Lineage, Version, following
from engram.store.log import Log
from engram.store.redaction import REDACTION_TYPE, REJECTION_TYPE, derived_id, fingerprint_in

SIGNATURE: Signature = {"agent": PERSON, "trust": CONFIRMED}
_NOT_INHERITED = ("precedes", "claimed", "proposal", "dismisses")


async def settle_redaction(log: Log, proposal: Event, ruling: str) -> list[Event]:
    """A redaction is of a text wherever it stands, so one ruling settles all of its proposals."""
    id_ = proposal["body"]["redaction"]
    if ruling == "rejected":
        verdict = new_event(REJECTION_TYPE, {"targets": [id_], **SIGNATURE})
    elif found := [e for e in await picking.by_id(log, [id_]) if e["type"] == REDACTION_TYPE]:
        verdict = new_event(REDACTION_TYPE, fingerprint_in(found[0]) | SIGNATURE)
    else:
        raise Refused("the redaction itself has not reached this home; sync, and try again")
    return [verdict, *await rulings_on(log, [id_], ruling)]


async def rulings_on(log: Log, redactions: list[str], ruling: str) -> list[Event]:
    return [
        new_event(ruling, {"memory": each["body"]["memory"], "targets": [each["id"]], **SIGNATURE})
        | {"id": derived_id(each["id"], ruling), "time": each["time"]}
        for each in await erasures.proposals_of(log, redactions)
    ]


def restated(lineage: Lineage) -> list[Event]:
    """The home that purged a version has only a blank of it, so what is kept is written anew."""
    purged = {id_ for stone in lineage.tombstones for id_ in stone["body"]["targets"]}
    return [successor(lineage, v, {}) for v in lineage.in_state(CURRENT) if v.id in purged]


def successor(lineage: Lineage, version: Version, changes: Body) -> Event:
    """A person's new version in the place of `version`. It turns down a purge that waits."""
    body = apart_from(version.body, _NOT_INHERITED)
    if version.trust != CONFIRMED:  # another's ttl does not end what a person writes
        body.pop("expires", None)
    body |= {"at": version.body.get("at", version.event["time"]), "trust": CONFIRMED}
    body = {**body, "replaces": version.ids, **changes}
    if version.review == PURGE:
        body["dismisses"] = [proposal["id"] for proposal in version.proposals]
    return following(new_event("replaced", body), lineage.latest)
