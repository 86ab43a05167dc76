"""A changed document replaces its old text."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from buffer.api.scanning import Sections
from buffer.caller import EVIDENCE
from buffer.events import key_id, new_event
from buffer.records import Body, Draft, Event
from engram.index import captured
from engram.service.storing import store
from engram.store.lineage import CURRENT, FORGOTTEN, Lineage, fold
from engram.store.promotions import ENGRAM

if TYPE_CHECKING:
    from engram.service.core import Service

_DRAFTS_A_COMMIT = 200
# Unlike what a person forgot, a retired section comes back when its file has it again.
_RETIRED: Body = {"trust": EVIDENCE, "retired": True}


async def replace_documents(
    service: Service, by_thread: dict[str, list[Draft]], agent: str = ENGRAM
) -> Sections:
    """Make each thread hold just these drafts, which have global keys. An empty list empties it.

    Counts the sections `stored`, `duplicate` and `retired`. It can be run again after a crash.
    """
    drafts = [each for sections in by_thread.values() for each in sections]
    wanted = {key_id(None, each["body"]["key"]) for each in drafts}
    held = await service.read_whole(lambda reader: captured.sections(reader.db, by_thread))
    changing = {memory for memory, state in held if (state == CURRENT) != (memory in wanted)}
    async with service.writer.exclusive() as appender:
        changes = [
            change
            for memory, events in (await service.log.events_of(changing)).items()
            for change in (
                _revive(memory, fold(events))
                if memory in wanted
                else retirement(memory, fold(events), agent)
            )
        ]
        if changes:
            await appender.append(changes)
    retired = sum(change["type"] == "forgotten" for change in changes)
    counts: Counter[str] = Counter()
    for start in range(0, len(drafts), _DRAFTS_A_COMMIT):
        results = await store(service, drafts[start : start + _DRAFTS_A_COMMIT])
        counts.update(result["status"] for result in results)
    return {"stored": counts["stored"], "duplicate": counts["duplicate"], "retired": retired}


def retirement(memory: str, lineage: Lineage, agent: str = ENGRAM) -> list[Event]:
    targets = [version.id for version in lineage.in_state(CURRENT) if not version.forget_proposals]
    body: Body = {"memory": memory, "targets": targets, "agent": agent, **_RETIRED}
    return [new_event("forgotten", body)] if targets else []


def _revive(memory: str, lineage: Lineage) -> list[Event]:
    retirements = {event["id"] for event in lineage.events if event["body"].get("retired")}
    targets = [
        event
        for version in lineage.in_state(FORGOTTEN)
        for event in version.forgotten_by
        if event in retirements
    ]
    body: Body = {"memory": memory, "targets": targets, "agent": ENGRAM, "trust": EVIDENCE}
    return [new_event("restored", body)] if targets else []
