"""Settling a change. Either answer is an event, so it outlasts the index and is synced."""

from __future__ import annotations

from typing import TYPE_CHECKING

from buffer.api.changes import Settle
from buffer.api.request import Naming, Outcome
from buffer.errors import Forbidden, Refused
from buffer.events import new_event
from buffer.records import Body
from engram.service.registry import operation
from engram.service.target import Target, target_of
from engram.store.lineage import BOTH_HOLD, CURRENT, Version, following

if TYPE_CHECKING:
    from engram.service.core import Service


@operation(Settle)
async def settle(service: Service, request: Settle) -> Outcome:
    if request.both and not request.caller.person:
        raise Forbidden("only a person can say that both hold: run this yourself, at a terminal")
    old, new = [await target_of(service, Naming(id=each)) for each in (request.id, request.newer)]
    if old.memory == new.memory:
        raise Refused("those are one memory; name the older and the newer")
    async with service.writer.exclusive() as appender:
        older, newer = await _standing(service, old), await _standing(service, new)
        body: Body = {"memory": old.memory, "targets": older.ids, "newer": [new.memory]}
        event = new_event(
            BOTH_HOLD if request.both else "forgotten", body | request.caller.signature
        )
        if all(each["body"] != event["body"] for each in older.forget_proposals):
            await appender.append([following(event, old.lineage.latest)])
        after = (await service.log.lineage(old.memory)).versions[older.id]
    if request.both:
        return {"id": older.id, "status": "kept", "note": f"it holds beside {newer.id[:8]}"}
    if after.state == CURRENT:
        note = "the memory is confirmed, so it stays until a person agrees"
        return {"id": older.id, "status": "proposed", "note": note}
    note = f"{newer.id[:8]} takes its place; `engram restore {older.id[:8]}` undoes this"
    return {"id": older.id, "status": "replaced", "note": note}


async def _standing(service: Service, target: Target) -> Version:
    """The very version that was named: a text that has taken its place was not seen."""
    version = (await service.log.lineage(target.memory)).versions[target.named.id]
    if version.state != CURRENT or version.id != target.version().id:
        raise Refused(f"memory {version.id[:8]} is {version.state}, so there is nothing to settle")
    return version
