"""A vote on a memory. It nudges the rank, and `wrong` puts the memory before a person."""

from __future__ import annotations

from typing import TYPE_CHECKING

from buffer import policy
from buffer.api.review import Feedback
from buffer.errors import Refused
from buffer.events import new_event
from buffer.observation import utf8_size
from buffer.wire import Json
from engram.recall import params as read
from engram.service.registry import operation
from engram.service.target import target_of
from engram.store.lineage import CURRENT, VOTES, WRONG

if TYPE_CHECKING:
    from engram.service.core import Service

_LONGEST_NOTE = 2000


@operation(Feedback)
async def feedback(service: Service, request: Feedback) -> Json:
    vote = read.required_text(request.params, "vote").lower()
    if vote not in VOTES:
        raise Refused(f"unknown vote {vote[:60]!r}; the votes are {', '.join(VOTES)}")
    note = read.text(request.params, "note") or ""
    if utf8_size(note, "the note") > _LONGEST_NOTE:
        raise Refused(f"the note is over the limit of {_LONGEST_NOTE} bytes")
    target = await target_of(service, request)
    standing, version = target.version(), target.named
    if version.id not in standing.ids:  # a vote on the old text must not count against the new
        raise Refused(f"version {version.id[:8]} was replaced by {standing.id[:8]}")
    if standing.state != CURRENT:
        raise Refused(f"memory {version.id[:8]} is {standing.state}")
    note, masked = policy.mask(note)
    body = {
        "memory": target.memory,
        "targets": [standing.id],
        "vote": vote,
        **request.caller.signature,
    }
    body |= {"note": note} if note else {}
    if all(earlier["body"] != body for earlier in standing.votes):
        async with service.writer.exclusive() as appender:
            await appender.append([new_event("feedback", body)])
    answer: Json = {"id": standing.id, "status": "recorded", "vote": vote}
    if vote == WRONG:
        answer["note"] = "the memory now waits for a person's review"
    return answer | ({"masked": masked} if masked else {})
