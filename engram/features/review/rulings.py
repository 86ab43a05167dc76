"""The review queue, and a person's rulings on what is in it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

from buffer import clock
from buffer.api.filters import Filters
from buffer.api.review import Amend, Confirm, Queue, Reject, Review, Ruled
from buffer.caller import CONFIRMED, PERSON
from buffer.errors import Forbidden, NotFound, Refused, Unavailable
from buffer.events import id_prefix, new_event
from buffer.observation import apply_policy, draft
from buffer.phrases import plural
from buffer.records import Body, Event
from engram.features.review import review_queue
from engram.features.review.revising import revised
from engram.recall.reader import Reader
from engram.recall.selection import Selection
from engram.recall.waiting import Part, authors_waiting, count_waiting
from engram.service.erasure_proposals import SIGNATURE, restated, settle_redaction, successor
from engram.service.forgetting_derived import reaching_derived
from engram.service.purging import Purging
from engram.service.registry import operation
from engram.service.seen import require_unchanged, stamp_of
from engram.service.target import target_of
from engram.store import erasures, picking
from engram.store.bodies import apart_from, only
from engram.store.lineage import (
    CURRENT,
    ERASED,
    FORGET,
    FORGOTTEN,
    PROPOSED,
    PURGE,
    REDACT,
    REJECTED,
    REPLACED,
    Lineage,
    Version,
    following,
)
from engram.store.traces import Traces

if TYPE_CHECKING:
    from engram.service.core import Service

RULING_TAG = "ruling"
_OPTIONS = {FORGET: "forgetting: ", PURGE: "purging: ", REDACT: "redacting: "}
_LONGEST_WHY = 4000
_LONGEST_OPTION = 2000
_PLAIN_NAME = re.compile(r"[\w.-]{1,20}", re.ASCII)


@operation(Review)
async def review(service: Service, request: Review) -> Queue:
    narrowed = request.project or request.kind or request.agent
    given = Filters(project=request.project, kind=request.kind, agent=request.agent)
    filters, offset = Selection(given, service.projects), request.offset
    notices = filters.notices
    await service.catch_up()
    try:
        recalls = await service.tracer.use(Traces.most_recalled)
    except Unavailable as error:
        recalls = {}
        notices.append(f"The order takes no account of recalls: {error}.")

    def look(reader: Reader) -> Queue:
        proposers, asked = review_queue.proposers(reader), {a.casefold() for a in request.agent}
        part = Part(filters, [seq for seq, names in proposers.items() if names & asked])
        skipped = {seq: id_ for _, _, seq, id_ in part.among(reader, request.skipped or ())}
        leading = part.first(reader, recalls, len(skipped) + offset + request.limit)
        first = [seq for seq in leading if seq not in skipped][offset : offset + request.limit]
        items = [
            review_queue.item_of(reader, memory, recalls, request.similar)
            for memory in reader.memories(first).values()
        ]
        if unindexed := reader.unindexed():
            notices.append(f"Not yet indexed: {plural(unindexed, 'change')}.")
        return {
            "total": part.count(reader) if narrowed else count_waiting(reader),
            "skipped": list(skipped.values()),
            "authors": sorted(authors_waiting(reader).union(*proposers.values())),
            "items": list(filter(None, items)),
            "notices": notices,
        }

    return await service.indexer.read(look)


@dataclass
class _Case:
    """A version to rule on or, with `proposals`, those to forget, purge or redact it."""

    memory: str
    lineage: Lineage
    version: Version
    proposals: list[Event]

    def ruling(
        self, event_type: str, replaces: Sequence[str] = (), dismisses: Sequence[str] = ()
    ) -> Event:
        targets = [proposal["id"] for proposal in self.proposals] or self.version.ids
        body: Body = {"memory": self.memory, "targets": targets}
        if replaces:
            body["replaces"] = list(replaces)
        if dismisses:
            body["dismisses"] = list(dismisses)
        # The last ruling holds, so this one follows even those from a home whose clock is ahead.
        return following(new_event(event_type, body | SIGNATURE), self.lineage.latest)

    @property
    def proposed(self) -> str:
        """What the proposals ask for, if the case is about any."""
        return self.version.review if self.proposals else ""

    @property
    def objections(self) -> list[str]:
        version = self.version
        against = [vote for vote in version.votes if vote["body"]["vote"] != "useful"]
        voters = {vote["body"].get("agent") for vote in against}
        votes = [
            event
            for event in self.lineage.events
            if event["type"] == "feedback"
            and version.id in event["body"]["targets"]
            and event["body"].get("agent") in voters
        ]
        return [event["id"] for event in (*votes, *version.forget_proposals)]


@operation(Confirm)
async def confirm(service: Service, request: Confirm) -> Ruled:
    memory, named = await _named(service, request)
    async with reaching_derived(service) as derived, service.writer.exclusive() as appender:
        case = await _case(service, memory, named, request.seen)
        version = case.version
        if case.proposed == FORGET:
            await appender.append([case.ruling("confirmed")])
        elif case.proposed == REDACT:
            rulings = await settle_redaction(service.log, case.proposals[0], "confirmed")
            await appender.append(rulings)
        elif not case.proposed:
            rivals = [i for each in review_queue.rivals(case.lineage, version) for i in each.ids]
            if version.review or version.trust != CONFIRMED:
                ruling = case.ruling("confirmed", replaces=rivals, dismisses=case.objections)
                await appender.append([ruling])
            return {"id": version.id, "status": "confirmed", "replaced": rivals}
    if case.proposed == FORGET:
        return {**Ruled(id=version.id, status=FORGOTTEN), **derived.aftermath()}
    purge = Purging(service, request.caller)
    if case.proposed == PURGE:
        await purge.add([memory])
    status = "purged" if case.proposed == PURGE else "redacted"
    return {"id": version.id, "status": status, "beyond_reach": await purge.finish()}


@operation(Reject)
async def reject(service: Service, request: Reject) -> Ruled:
    memory, named = await _named(service, request)
    async with reaching_derived(service), service.writer.exclusive() as appender:
        case = await _case(service, memory, named, request.seen)
        reasons = _reasons(service, request.why, case, chosen=None)
        if case.proposed == REDACT:
            rulings = await settle_redaction(service.log, case.proposals[0], "rejected")
            await appender.append([*rulings, *reasons])
            service.eraser.request()  # which tells the writers that it no longer holds
        elif case.proposals or case.version.state != REJECTED:
            kept = restated(case.lineage) if case.proposed == PURGE else []
            await appender.append([case.ruling("rejected"), *kept, *reasons])
        elif reasons:
            await appender.append(reasons)
        lineage = await service.log.lineage(memory)
    status = "kept" if case.proposals else REJECTED
    answer: Ruled = {
        "id": case.version.id,
        "status": status,
        "current": [each.id for each in lineage.in_state(CURRENT)],
        "seen": stamp_of(lineage),
    }
    return {**answer, "ruling": reasons[0]["id"]} if reasons else answer


@operation(Amend)
async def amend(service: Service, request: Amend) -> Ruled:
    memory, named = await _named(service, request)
    async with service.writer.exclusive() as appender:
        case = await _case(service, memory, named, request.seen)
        version = case.version
        if case.proposed == REDACT:  # the person may have been shown an older version
            redaction = await picking.by_id(service.log, [case.proposals[0]["body"]["redaction"]])
            if review_queue.to_mask(case.lineage, version, redaction)[0] is not version:
                raise Refused("the secret is not in the current version; confirm or reject instead")
        gone = [version, *review_queue.rivals(case.lineage, version)]
        content, masked = revised(version.body, request, service.home)
        replaces = [id_ for each in gone for id_ in each.ids]
        changes: Body = {"agent": PERSON, "source": "review", "replaces": replaces}
        event = successor(case.lineage, version, content | changes)
        emptied = [name for name, value in content.items() if not value]
        event["body"] = apart_from(event["body"], emptied)
        reasons = _reasons(service, request.why, case, chosen=content["text"])
        await appender.append([event, *reasons])
    answer: Ruled = {"id": event["id"], "status": "amended"}
    if masked:
        answer["masked"] = masked
    return {**answer, "ruling": reasons[0]["id"]} if reasons else answer


async def _named(service: Service, request: Confirm | Reject | Amend) -> tuple[str, str]:
    """The memory, and the version or proposal of it that the request names."""
    if not request.caller.person:
        raise Forbidden(
            "only a person can rule on a memory: run this yourself, at a terminal that no agent "
            "has started"
        )
    try:
        target = await target_of(service, request)
    except NotFound:
        proposals = (
            await erasures.proposals_named(service.log, id_prefix(request.id)) if request.id else []
        )
        if len(proposals) != 1:
            raise
        return proposals[0]["body"]["memory"], proposals[0]["id"]
    return target.memory, target.named.id


async def _case(service: Service, memory: str, named: str, seen: str) -> _Case:
    """A ruling is on the very text that the person saw, never on one that has taken its place."""
    lineage = await service.log.lineage(memory)
    require_unchanged(lineage, seen, named)
    if named not in lineage.versions:
        for version in lineage.versions.values():
            if version.review in _OPTIONS and named in (each["id"] for each in version.proposals):
                return _Case(memory, lineage, version, version.proposals)
        raise Refused(f"proposal {named[:8]} is settled already")
    version = lineage.versions[named]
    if version.state == ERASED or version.expired(clock.now()):
        raise NotFound(f"memory {named[:8]} {'was purged' if lineage.purged else 'has expired'}")
    if version.state == FORGOTTEN:
        raise Refused(f"memory {named[:8]} was forgotten; `engram restore` brings it back")
    if version.state == REPLACED:
        heads = ", ".join(each.id[:8] for each in lineage.in_state(CURRENT, PROPOSED))
        raise Refused(f"version {named[:8]} was replaced" + (f"; see {heads}" if heads else ""))
    return _Case(memory, lineage, version, [])


def _reasons(service: Service, why: str, case: _Case, chosen: str | None) -> list[Event]:
    """With a `why`, an override is also a decision of the person's, which a search can find."""
    if not why:
        return []
    if len(why) > _LONGEST_WHY:
        raise Refused(f"the why is over the limit of {_LONGEST_WHY} characters")
    overruled = case.version.body
    option = _OPTIONS.get(case.proposed, "") + overruled["text"]
    agent = (case.proposals[0]["body"] if case.proposals else overruled).get("agent") or ""
    if not _PLAIN_NAME.fullmatch(agent):  # its own choice, in a confirmed text
        agent = "an agent"
    data = {"why": why, "rejected": [option[:_LONGEST_OPTION]], "derived_from": [case.memory]}
    fields = {
        "text": f"I overruled {'myself' if agent == PERSON else agent}: {why}",
        "kind": "decision",
        "tags": [RULING_TAG],
        "data": data | ({"chose": chosen[:_LONGEST_OPTION]} if chosen else {}),
    }
    written = draft(fields, service.home, source="review", agent=PERSON, trust=CONFIRMED)
    event = cast("Event", apply_policy(written)[0])  # it names no project and replaces nothing
    event["body"] |= only(overruled, ("project", "expires"))
    event["body"]["memory"] = event["id"]
    return [event]
