"""Forget and restore, which hide and unhide; and purge, which erases."""

from __future__ import annotations

from typing import TYPE_CHECKING

from buffer.api.erasing import Forget, Hid, Purge, Purged, Restore
from buffer.api.request import Caller, Naming
from buffer.errors import Forbidden, Refused
from buffer.events import new_event
from buffer.records import Body, Event
from engram.service.forgetting_derived import catch_up, reaching_derived, wishes
from engram.service.purging import Purging
from engram.service.registry import job, operation
from engram.service.seen import require_unchanged
from engram.service.target import Target, target_of
from engram.store import picking
from engram.store.authority import PERSON, authority_of
from engram.store.lineage import FORGOTTEN, REJECTED, Lineage, Version, fold, following

if TYPE_CHECKING:
    from engram.service.core import Service


@job("forgetting", every_seconds=60)
async def reach_derived(service: Service) -> None:
    """For a forget that a crash cut short, or that a repair brought back."""
    if not service.log.damage:
        await catch_up(service)


@operation(Forget)
async def forget(service: Service, request: Forget) -> Hid:
    target = await target_of(service, request)
    id_ = target.version().id
    async with reaching_derived(service) as derived, service.writer.exclusive() as appender:
        lineage = await service.log.lineage(target.memory)
        require_unchanged(lineage, request.seen, target.named.id)
        await appender.append(forgetting(lineage, lineage.versions[id_], request.caller))
        version = (await service.log.lineage(target.memory)).versions[id_]
    if version.forget_proposals and not version.forgotten_by:
        note = "the memory is confirmed, so it stays until a person forgets it"
        proposal = version.forget_proposals[0]["id"]
        return {"id": id_, "status": "proposed", "proposal": proposal, "note": note}
    return {**Hid(id=id_, status="forgotten"), **derived.aftermath()}


def forgetting(lineage: Lineage, version: Version, caller: Caller) -> list[Event]:
    """The event that it takes, if any. An agent that proposes it again adds nothing."""
    signature = caller.signature
    proposers = [proposal["body"].get("agent") for proposal in version.forget_proposals]
    in_force = [authority_of(wish.cause) for wish in wishes(lineage, version)]
    if PERSON in in_force or (not caller.person and (in_force or signature["agent"] in proposers)):
        return []
    body: Body = {"memory": version.body["memory"], "targets": version.ids}
    return [following(new_event("forgotten", body | signature), lineage.latest)]


@operation(Restore)
async def restore(service: Service, request: Restore) -> Hid:
    target = await target_of(service, request, FORGOTTEN)
    if request.last:
        target = await _forgotten_first(service, target)
    require_unchanged(target.lineage, request.seen, target.named.id)
    version = target.version()
    if not version.forgotten_by:
        remedy = "; `engram confirm` brings it back" if version.state == REJECTED else ""
        raise Refused(f"memory {version.id[:8]} is {version.state}, not forgotten{remedy}")
    if not (events := restoring(target.lineage, version, request.caller)):
        raise Forbidden(f"a person forgot memory {version.id[:8]}, so only a person can restore it")
    async with reaching_derived(service) as derived:
        await service.append(events)
    note = (
        "it is still rejected; `engram confirm` brings it back" if version.state == REJECTED else ""
    )
    return {**Hid(id=version.id, status="restored"), **derived.aftermath(note)}


async def _forgotten_first(service: Service, target: Target) -> Target:
    """The source that took this memory along, if one did."""
    last = [each for each in target.lineage.events if each["id"] in target.named.forgotten_by][-1:]
    followed = [id_ for each in last for id_ in each["body"].get("follows", ())]
    if first := await picking.by_id(service.log, followed):
        return await target_of(service, Naming(id=first[0]["body"]["targets"][0]))
    return target


def restoring(lineage: Lineage, version: Version, caller: Caller) -> list[Event]:
    """No event, if it would have no effect. It also turns down the proposals to forget."""
    targets = [*version.forgotten_by, *(proposal["id"] for proposal in version.forget_proposals)]
    body: Body = {"memory": version.body["memory"], "targets": targets}
    event = following(new_event("restored", body | caller.signature), lineage.latest)
    return [] if fold([*lineage.events, event]).versions[version.id].forgotten_by else [event]


@operation(Purge)
async def purge(service: Service, request: Purge) -> Purged:
    target = await target_of(service, request)
    erasing = Purging(service, request.caller)
    await erasing.add([target.memory])
    return {
        "id": target.named.id,
        "status": "purged",
        "versions": len(target.lineage.versions),
        "derived": erasing.derived,
        "beyond_reach": await erasing.finish(),
    }
