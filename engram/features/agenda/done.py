"""Ticking off a task: a new version of it, so that history and trust work as for any change."""

from __future__ import annotations

import asyncio
import time
from typing import cast

from buffer import clock
from buffer.api.agenda import Done, Ticked
from buffer.caller import CONFIRMED, EVIDENCE
from buffer.dates import zones
from buffer.dates.schedule import DONE, DONE_FIELDS, FIELDS, REOPEN, done_at, finished, schedule_in
from buffer.errors import Refused
from buffer.events import new_event
from buffer.kinds import DATED_KINDS
from buffer.observation import dates_of
from buffer.records import Data, Draft, DraftBody
from engram.service.core import Service
from engram.service.registry import operation
from engram.service.storing import store
from engram.service.target import target_of
from engram.store.admission import PROPOSAL_NOTE
from engram.store.lineage import CURRENT, PROPOSED, Lineage, Version

_ONE_AT_A_TIME = asyncio.Lock()  # two ticks of one version would both stay, as two tasks


@operation(Done)
async def done(service: Service, request: Done) -> Ticked:
    async with _ONE_AT_A_TIME:
        target = await target_of(service, request)
        version = target.version()
        if version.state != CURRENT:
            raise Refused(f"memory {version.id[:8]} is {version.state}")
        if (kind := version.body["kind"]) not in DATED_KINDS:
            raise Refused(f"memory {version.id[:8]} is a {kind}, not a task or an appointment")
        data = version.body.get("data", {})
        if request.undo:
            source, data = REOPEN, _before_tick(target.lineage, version)
        elif finished(data):
            return _answer(version.id, "done", version, data) | {"note": "it was done already"}
        else:
            source, data = DONE, _ticked(version, request)
        proposed = _proposal(target.lineage, version, source)
        if proposed and not request.caller.person:
            return _proposed(proposed.id, version)
        # Replacing a proposal replaces its target too, and takes it out of the review queue.
        change = _new_version(version, proposed or version, data, source, request)
        (saved,) = await store(service, [change])
    if saved.get("proposed"):
        return _proposed(saved["id"], version)
    return _answer(saved["id"], "done" if source == DONE else "reopened", version, data)


def _proposed(proposal_id: str, version: Version) -> Ticked:
    unchanged = _answer(proposal_id, "proposed", version, version.body.get("data", {}))
    return unchanged | {"note": PROPOSAL_NOTE}


def _ticked(version: Version, request: Done) -> Data:
    data = version.body.get("data", {})
    data = data | {"done": f"{clock.now()[:19]}Z", "done_by": request.caller.signature["agent"]}
    schedule = schedule_in(data)
    if not (schedule and schedule.every):
        return data
    following = schedule.after(time.time(), zones.named(request.zone))
    return {name: value for name, value in data.items() if name not in FIELDS} | following.fields()


def _before_tick(lineage: Lineage, version: Version) -> Data:
    """Its data as it is now, with the dates that it had before."""
    data = version.body.get("data", {})
    if not done_at(data):
        raise Refused(f"memory {version.id[:8]} has not been done")
    ticks = (each for each in lineage.versions.values() if each.body.get("source") == DONE)
    earlier = [
        lineage.versions[replaced].body.get("data", {})
        for tick in ticks
        if all(tick.body.get("data", {}).get(name) == data.get(name) for name in ("done", "due"))
        for replaced in tick.body.get("replaces", ())[-1:]
        if replaced in lineage.versions
    ]
    restored = (*FIELDS, *DONE_FIELDS) if earlier else DONE_FIELDS
    kept = {name: value for name, value in data.items() if name not in restored}
    return kept | {name: old[name] for old in earlier[-1:] for name in restored if name in old}


def _proposal(lineage: Lineage, version: Version, source: str) -> Version | None:
    for each in lineage.in_state(PROPOSED):
        if each.body["source"] == source and version.id in each.body.get("replaces", ()):
            return each
    return None


def _new_version(
    version: Version, replaced: Version, data: Data, source: str, request: Done
) -> Draft:
    """A person's tick does not vouch for an agent's words: author and trust stay as they were."""
    body = DraftBody(text=version.body["text"], replaces=replaced.id, data=data, source=source)
    if request.caller.person:
        body |= {"agent": version.body["agent"], "trust": version.trust}
        if version.trust != CONFIRMED and version.authority:
            body["claimed"] = True
    else:
        body |= {"agent": request.caller.signature["agent"], "trust": EVIDENCE}
    return cast(Draft, {**new_event("observed", {}), "body": body})


def _answer(version_id: str, status: str, version: Version, data: Data) -> Ticked:
    answer = Ticked(id=version_id, status=status, text=version.body["text"])
    return answer if finished(data) else {**answer, **dates_of({"data": data})}
