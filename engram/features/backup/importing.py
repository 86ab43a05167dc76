"""Taking in the events of an export or a backup, and the writes that were still in its spool."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING, cast

from buffer.api.backup import Import, RestoreDrafts, Taken
from buffer.api.request import Caller
from buffer.caller import CONFIRMED
from buffer.observation import apply_policy, check_draft
from buffer.records import Body, Draft, Event
from engram.service.registry import operation
from engram.service.taking_in import take_in
from engram.store import erasures, foreign, picking
from engram.store.authority import by_script
from engram.store.bodies import apart_from
from engram.store.lineage import ERASED, fold
from engram.store.projects import ALIAS_TYPE
from engram.store.redaction import REDACTION_TYPE, derived_id, fingerprint_in
from engram.store.rewrites import memories_of

if TYPE_CHECKING:
    from engram.service.core import Service


@operation(Import)
async def import_events(service: Service, request: Import) -> Taken:
    given = request.events
    await service.catch_up(index=False)
    events = await asyncio.to_thread(lambda: list(map(foreign.checked, given)))
    counts: Taken = {"demoted": 0, "left_out": 0, "unmerged": 0}
    if not request.caller.person:
        events = await _without_unrelated_purges(service, events)
        counts["left_out"] = len(given) - len(events)
        counts["demoted"] = sum(event["body"].get("trust") == CONFIRMED for event in events)
    if request.caller.is_agent:
        events = await _within_an_agents_rights(service, request.caller, events)
        counts["unmerged"] = len(given) - len(events) - counts["left_out"]
    began = service.log.position
    added = await take_in(service, events, keep_trust=request.caller.person)
    counts["proposed"] = await _proposals_since(service, began)
    return counts | {"added": added, "known": len(events) - added}


async def _within_an_agents_rights(
    service: Service, caller: Caller, events: list[Event]
) -> list[Event]:
    """What an agent may not do, such as redact or merge projects, a file cannot do for it."""
    redactions = [event["id"] for event in events if event["type"] == REDACTION_TYPE]
    new = set(redactions) - {event["id"] for event in await picking.by_id(service.log, redactions)}
    projects, allowed = service.projects.copy(), []
    ours = [project.ref for project in projects.all()]
    for event in events:
        if event["id"] in new:  # under another id, so that a person can still bring in the real one
            body: Body = fingerprint_in(event) | caller.signature | {"proposal": True}
            allowed.append(event | {"id": derived_id(event["id"], "proposal"), "body": body})
        elif event["type"] == "purged" and event["body"].get("whole") and by_script(event):
            body = apart_from(event["body"], ["scripted"]) | caller.signature
            allowed.append(event | {"body": body})
        elif event["type"] == ALIAS_TYPE:
            (trial := projects.copy()).apply(event)
            if len({trial.of(ref).ref for ref in ours}) == len(ours):
                projects = trial
                allowed.append(event)
        else:
            allowed.append(event)
    return allowed


async def _proposals_since(service: Service, position: int) -> int:
    """The erasures that came after `position` and left something to a person."""
    came = await erasures.unconfirmed(service.log, position)
    lineages = map(fold, (await service.log.events_of(memories_of(came))).values())
    count = sum(bool(lineage.tombstones) and not lineage.purged for lineage in lineages)
    if redactions := [event["id"] for event in came if event["type"] == REDACTION_TYPE]:
        await service.eraser.finish()
        proposals = await erasures.proposals_of(service.log, redactions, position)
        count += len({each["body"]["redaction"] for each in proposals})
    return count


async def _without_unrelated_purges(service: Service, events: list[Event]) -> list[Event]:
    """Colleagues in one repository share keys, and so ids of memories that they never shared."""
    tombstones = [event for event in events if event["type"] == "purged"]
    stored = await service.log.events_of({stone["body"]["memory"] for stone in tombstones})
    unrelated = set()
    for stone in tombstones:
        body = stone["body"]
        ours = fold(stored.get(body["memory"], ())).versions.values()
        confirmed = {v.id for v in ours if v.trust == CONFIRMED and v.state != ERASED}
        if "keys" in body and confirmed and confirmed.isdisjoint(body["targets"]):
            unrelated.add(stone["id"])
    return [event for event in events if event["id"] not in unrelated]


@operation(RestoreDrafts)
async def restore_drafts(service: Service, request: RestoreDrafts) -> Taken:
    """Trust is treated as in an import: only a person brings `confirmed` in, or gives it back."""
    drafts = await asyncio.to_thread(lambda: list(map(_checked, request.drafts)))
    confirmed = [draft["id"] for draft in drafts if draft["body"]["trust"] == CONFIRMED]
    if request.caller.person:
        claims = await picking.claims(service.log, confirmed)
        vouched = [claim | {"body": claim["body"] | {"trust": CONFIRMED}} for claim in claims]
        await take_in(service, vouched, keep_trust=True)
    else:
        drafts = [cast("Draft", foreign.as_evidence(cast("Event", each))) for each in drafts]
    results = await service.writer.submit(drafts, late=True)
    added = sum(result["status"] == "stored" for result in results)
    demoted = 0 if request.caller.person else len(confirmed)
    return {"added": added, "known": len(drafts) - added, "demoted": demoted}


def _checked(draft: Draft) -> Draft:
    check_draft(draft)
    return apply_policy(draft)[0]
