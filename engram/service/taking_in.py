"""Adding another home's events to the log: from an export, a backup or the replica."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING

from buffer.caller import CONFIRMED
from buffer.events import new_event
from buffer.records import Body, Event
from engram.service import forgetting_derived
from engram.service.erasure_proposals import SIGNATURE
from engram.store import foreign, picking, rewrites
from engram.store.authority import confirmed_ids
from engram.store.lineage import RULING_TYPES, blanked
from engram.store.redaction import derived_id
from engram.store.regaining import regained
from engram.store.writer import Appender

if TYPE_CHECKING:
    from engram.service.core import Service


async def take_in(service: Service, given: Sequence[Event], *, keep_trust: bool) -> int:
    """Add another home's events, and count the new ones. Call `eraser.finish` after the last."""
    events = await asyncio.to_thread(
        lambda: [foreign.with_policy(foreign.checked(event)) for event in given]
    )
    async with service.writer.exclusive() as appender:
        if not keep_trust:
            events = [foreign.as_evidence(event) for event in events]
        await _refill(service, appender, events, vouched=keep_trust)
        if keep_trust:
            await appender.append(await _vouch_for_claims(service, events))
        added = await appender.append(events)
    await forgetting_derived.catch_up(service)
    return added


async def _refill(
    service: Service, appender: Appender, events: list[Event], *, vouched: bool
) -> None:
    log = service.log
    if not (doubtful := await picking.doubtful(log, [event["id"] for event in events])):
        return
    by_memory = await log.events_of(rewrites.memories_of(doubtful))
    stored = [event for each in by_memory.values() for event in each]
    whole = list(regained(stored, events, vouched=vouched))
    ratified = confirmed_ids([*stored, *events])
    whole = await asyncio.to_thread(log.redactions.events, whole, ratified)
    before = {event["id"]: event for event in doubtful}
    if whole := [event for event in whole if event != before.get(event["id"], event)]:
        notices = [
            new_event("refilled", {"memory": event["body"]["memory"], "targets": [event["id"]]})
            for event in whole
        ]
        proposals = await asyncio.to_thread(log.redactions.proposals, whole)
        await appender.rewrite(whole, notices + proposals)


async def _vouch_for_claims(service: Service, events: list[Event]) -> list[Event]:
    """A person's import gives back the trust that a script's import of the same file withheld."""
    confirmed = {
        event["id"]: event
        for event in await service.log.without_redacted_secrets(events)
        if event["body"].get("trust") == CONFIRMED
    }
    vouching = []
    for claim in await picking.claims(service.log, confirmed):
        if claim["type"] in rewrites.TYPES:  # the person's own takes effect beside the claim
            vouching.append(confirmed[claim["id"]] | {"id": derived_id(claim["id"], CONFIRMED)})
            continue
        ruling, brought = claim["type"] in RULING_TYPES, foreign.as_evidence(confirmed[claim["id"]])
        same = claim == brought or (ruling and claim == blanked(brought))
        if not same or "memory" not in claim["body"]:
            continue  # the id alone does not make it the event that the person brought
        body: Body = claim["body"].copy() if ruling else {}
        body |= {
            "memory": claim["body"]["memory"],
            "targets": claim["body"]["targets"] if ruling else [claim["id"]],
            "vouches": claim["id"],
        }
        body |= SIGNATURE
        body.pop("claimed", None)
        # With the claim's own time, so that rulings keep their order and `--as-of` its answers.
        event = new_event(claim["type"] if ruling else "confirmed", body)
        vouching.append(event | {"time": claim["time"]})
    return vouching
