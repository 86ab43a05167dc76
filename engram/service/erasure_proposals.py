"""What a person's ruling on someone else's purge or redaction takes, beside the ruling itself."""

from __future__ import annotations

from buffer.caller import CONFIRMED, PERSON
from buffer.errors import Refused
from buffer.events import new_event
from buffer.wire import Json
from engram.store.lineage import CURRENT, PURGE, REDACTION_PROPOSED, Lineage, Version, following
from engram.store.log import Log, listed
from engram.store.redaction import REDACTION_TYPE, REJECTION_TYPE, derived_id, fingerprint_in
from engram.store.sqlite import IN_LIST

SIGNATURE = {"agent": PERSON, "trust": CONFIRMED}
_NOT_INHERITED = ("precedes", "claimed", "proposal", "dismisses")


async def settle_redaction(log: Log, proposal: Json, ruling: str) -> list[Json]:
    """A redaction is of a text wherever it stands, so one ruling settles all of its proposals."""
    id_ = proposal["body"]["redaction"]
    if ruling == "rejected":
        verdict = new_event(REJECTION_TYPE, {"targets": [id_], **SIGNATURE})
    elif found := await log.events("id = ? AND type = ?", id_, REDACTION_TYPE):
        verdict = new_event(REDACTION_TYPE, fingerprint_in(found[0]) | SIGNATURE)
    else:
        raise Refused("the redaction itself has not reached this home; sync, and try again")
    return [verdict, *await rulings_on(log, [id_], ruling)]


async def rulings_on(log: Log, redactions: list[str], ruling: str) -> list[Json]:
    proposals = await log.events(
        f"type = ? AND body ->> 'redaction' {IN_LIST}", REDACTION_PROPOSED, listed(redactions)
    )
    return [
        new_event(ruling, {"memory": each["body"]["memory"], "targets": [each["id"]], **SIGNATURE})
        | {"id": derived_id(each["id"], ruling), "time": each["time"]}
        for each in proposals
    ]


def restated(lineage: Lineage) -> list[Json]:
    """The home that purged a version has only a blank of it, so what is kept is written anew."""
    purged = {id_ for stone in lineage.tombstones for id_ in stone["body"]["targets"]}
    return [successor(lineage, v, {}) for v in lineage.in_state(CURRENT) if v.id in purged]


def successor(lineage: Lineage, version: Version, changes: Json) -> Json:
    """A person's new version in the place of `version`. It turns down a purge that waits."""
    body = {name: value for name, value in version.body.items() if name not in _NOT_INHERITED}
    if version.trust != CONFIRMED:  # another's ttl does not end what a person writes
        body.pop("expires", None)
    body |= {"at": version.body.get("at", version.event["time"]), "trust": CONFIRMED}
    body |= {"replaces": version.ids, **changes}
    if version.review == PURGE:
        body["dismisses"] = [proposal["id"] for proposal in version.proposals]
    return following(new_event("replaced", body), lineage.latest)
