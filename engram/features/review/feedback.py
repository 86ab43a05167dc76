"""A vote on a memory. It nudges the rank, and `wrong` puts the memory before a person."""

from __future__ import annotations

from typing import TYPE_CHECKING

from buffer import policy
from buffer.api.review import Feedback, Voted
from buffer.errors import Refused
from buffer.events import new_event
from buffer.observation import utf8_size
from buffer.records import Body
from engram.service.registry import operation
from engram.service.seen import require_unchanged
from engram.service.target import target_of
from engram.store.lineage import CURRENT, VOTES, WRONG

if TYPE_CHECKING:
    from engram.service.core import Service

_LONGEST_NOTE = 2000


@operation(Feedback)
async def feedback(service: Service, request: Feedback) -> Voted:
    vote = request.vote.lower()
    if vote not in VOTES:
        raise Refused(f"unknown vote {vote[:60]!r}; the votes are {', '.join(VOTES)}")
    if utf8_size(request.note, "the note") > _LONGEST_NOTE:
        raise Refused(f"the note is over the limit of {_LONGEST_NOTE} bytes")
    target = await target_of(service, request)
    require_unchanged(target.lineage, request.seen, target.named.id)
    latest, version = target.version(), target.named
    if version.id not in latest.ids:  # a vote on the old text must not count against the new
        raise Refused(f"version {version.id[:8]} was replaced by {latest.id[:8]}")
    if latest.state != CURRENT:
        raise Refused(f"memory {version.id[:8]} is {latest.state}")
    note, masked = policy.mask(request.note)
    body: Body = {"memory": target.memory, "targets": [latest.id], "vote": vote}
    body |= request.caller.signature
    if note:
        body["note"] = note
    if all(earlier["body"] != body for earlier in latest.votes):
        await service.append([new_event("feedback", body)])
    answer: Voted = {"id": latest.id, "status": "recorded", "vote": vote}
    if vote == WRONG:
        answer["note"] = "the memory now waits for a person's review"
    return {**answer, "masked": masked} if masked else answer
