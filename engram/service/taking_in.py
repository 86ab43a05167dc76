"""Adding another home's events to the log: from an export, a backup or the replica."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING

from buffer import clock
from buffer.caller import CONFIRMED
from buffer.events import new_event
from buffer.wire import Json
from engram.service import forgetting_derived
from engram.store import foreign, rewrites
from engram.store.lineage import RULING_TYPES, blanked
from engram.store.log import listed
from engram.store.redaction import derived_id
from engram.store.sqlite import IN_LIST

if TYPE_CHECKING:
    from engram.service.core import Service


async def take_in(service: Service, given: list[Json], *, keep_trust: bool) -> int:
    """Add another home's events, and count the new ones. Call `eraser.finish` after the last."""
    events = await asyncio.to_thread(
        lambda: [foreign.with_policy(foreign.checked(event)) for event in given]
    )
    async with service.writer.exclusive():
        if keep_trust:
            await service.writer.append(await _vouch_for_claims(service, events))
        else:
            events = [foreign.as_evidence(event) for event in events]
        await _refill(service, events)
        added = await service.writer.append(events)
    await forgetting_derived.catch_up(service)
    return added


async def _refill(service: Service, events: list[Json]) -> None:
    """A version that a wrong clock expired before its time gets its text back."""
    now = clock.now()
    lasting = {e["id"]: e for e in events if e["body"].get("expires", "") > now}
    blank = await service.log.events(
        f"""id {IN_LIST} AND body ->> 'text' IS NULL AND NOT EXISTS (
            SELECT 1 FROM events AS stone WHERE stone.memory = events.memory
            AND +stone.type = 'purged' AND (stone.body ->> 'whole' OR stone.body ->> 'twice')
        )""",
        listed(lasting),
    )
    whole = [lasting[e["id"]] for e in blank if _is_blank_of(e, lasting[e["id"]])]
    notices = [
        new_event("refilled", {"memory": event["body"]["memory"], "targets": [event["id"]]})
        for event in whole
    ]
    if whole:
        await service.writer.rewrite(await service.log.without_redacted_secrets(whole), notices)


def _is_blank_of(stored: Json, event: Json) -> bool:
    return "text" in event["body"] and (
        foreign.as_evidence(blanked(event)) == foreign.as_evidence(stored)
    )


async def _vouch_for_claims(service: Service, events: list[Json]) -> list[Json]:
    """A person's import gives back the trust that a script's import of the same file withheld."""
    confirmed = {
        event["id"]: event
        for event in await service.log.without_redacted_secrets(events)
        if event["body"].get("trust") == CONFIRMED
    }
    claims = await service.log.events(
        f"""id {IN_LIST} AND body ->> 'claimed' AND NOT EXISTS (
            SELECT 1 FROM events AS later
            WHERE later.memory = events.memory AND later.body ->> 'vouches' = events.id
        )""",
        listed(confirmed),
    )
    vouching = []
    for claim in claims:
        if claim["type"] in rewrites.TYPES:  # the person's own takes effect beside the claim
            vouching.append(confirmed[claim["id"]] | {"id": derived_id(claim["id"], CONFIRMED)})
            continue
        if claim != foreign.as_evidence(confirmed[claim["id"]]) or "memory" not in claim["body"]:
            continue  # the id alone does not make it the event that the person brought
        ruling = claim["type"] in RULING_TYPES
        body = (claim["body"] if ruling else {}) | {
            "memory": claim["body"]["memory"],
            "targets": claim["body"]["targets"] if ruling else [claim["id"]],
            "vouches": claim["id"],
            "agent": "user",
            "trust": CONFIRMED,
        }
        body.pop("claimed", None)
        # With the claim's own time, so that rulings keep their order and `--as-of` its answers.
        event = new_event(claim["type"] if ruling else "confirmed", body)
        vouching.append(event | {"time": claim["time"]})
    return vouching
