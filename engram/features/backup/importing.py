"""Taking in the events of an export."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING

from buffer.api.backup import Import
from buffer.api.request import Request
from buffer.caller import CONFIRMED
from buffer.errors import Refused
from buffer.wire import Json
from engram.service.registry import operation
from engram.service.taking_in import take_in
from engram.store import foreign
from engram.store.authority import by_script
from engram.store.lineage import ERASED, fold
from engram.store.log import listed
from engram.store.projects import ALIAS_TYPE
from engram.store.redaction import REDACTION_TYPE, derived_id, fingerprint_in
from engram.store.rewrites import memories_of
from engram.store.sqlite import IN_LIST

if TYPE_CHECKING:
    from engram.service.core import Service


@operation(Import)
async def import_events(service: Service, request: Import) -> Json:
    given = request.params.get("events")
    if not isinstance(given, list):
        raise Refused("events must be a list")
    await service.catch_up(index=False)
    events = await asyncio.to_thread(lambda: list(map(foreign.checked, given)))
    counts = {"demoted": 0, "left_out": 0, "unmerged": 0}
    if not request.caller.person:
        events = await _without_strangers_purges(service, events)
        counts["left_out"] = len(given) - len(events)
        counts["demoted"] = sum(event["body"].get("trust") == CONFIRMED for event in events)
    if request.caller.is_agent:
        events = await _within_an_agents_rights(service, request, events)
        counts["unmerged"] = len(given) - len(events) - counts["left_out"]
    began = service.log.position
    added = await take_in(service, events, keep_trust=request.caller.person)
    counts["proposed"] = await _proposals_since(service, began)
    return counts | {"added": added, "known": len(events) - added}


async def _within_an_agents_rights(
    service: Service, request: Request[object], events: list[Json]
) -> list[Json]:
    """What an agent may not do, such as redact or merge projects, a file cannot do for it."""
    redactions = [event["id"] for event in events if event["type"] == REDACTION_TYPE]
    rows = await service.log.rows(f"SELECT id FROM events WHERE id {IN_LIST}", listed(redactions))
    new = set(redactions) - {id_ for (id_,) in rows}
    projects, allowed = service.projects.copy(), []
    ours = [project.ref for project in projects.all()]
    for event in events:
        if event["id"] in new:  # under another id, so that a person can still bring in the real one
            body = fingerprint_in(event) | request.caller.signature | {"proposal": True}
            allowed.append(event | {"id": derived_id(event["id"], "proposal"), "body": body})
        elif event["type"] == "purged" and event["body"].get("whole") and by_script(event):
            body = {name: value for name, value in event["body"].items() if name != "scripted"}
            allowed.append(event | {"body": body | request.caller.signature})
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
    erasures = await service.log.events(
        f"seq > ? AND +type IN {'purged', REDACTION_TYPE} AND body ->> 'trust' IS NOT ?",
        *(position, CONFIRMED),
    )
    lineages = map(fold, (await service.log.events_of(memories_of(erasures))).values())
    count = sum(bool(lineage.tombstones) and not lineage.purged for lineage in lineages)
    if redactions := [event["id"] for event in erasures if event["type"] == REDACTION_TYPE]:
        await service.eraser.finish()
        count += await service.log.value(
            "SELECT count(DISTINCT body ->> 'redaction') FROM events "
            f"WHERE seq > ? AND body ->> 'redaction' {IN_LIST}",
            *(position, listed(redactions)),
        )
    return count


async def _without_strangers_purges(service: Service, events: list[Json]) -> list[Json]:
    """Colleagues in one repository share keys, and so ids of memories that they never shared."""
    tombstones = [event for event in events if event["type"] == "purged"]
    stored = await service.log.events_of({stone["body"]["memory"] for stone in tombstones})
    strangers = set()
    for stone in tombstones:
        body = stone["body"]
        ours = fold(stored.get(body["memory"], ())).versions.values()
        confirmed = {v.id for v in ours if v.trust == CONFIRMED and v.state != ERASED}
        if "keys" in body and confirmed and confirmed.isdisjoint(body["targets"]):
            strangers.add(stone["id"])
    return [event for event in events if event["id"] not in strangers]
