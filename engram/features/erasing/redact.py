"""Erasing a secret that the policy missed, and keeping the memories that held it."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING

from buffer.api.erasing import Occurrence, Redact, Survey
from buffer.errors import Forbidden, Refused
from buffer.observation import utf8_size
from buffer.records import Body
from buffer.redacted import MARKER, strings_in
from engram.service.purging import beyond_reach, sources_of
from engram.service.registry import operation
from engram.store import erasures, redaction
from engram.store.redaction import LONGEST, SHORTEST

if TYPE_CHECKING:
    from engram.service.core import Service

_SAMPLE = 10
_CONTEXT = 50


@operation(Redact)
async def redact(service: Service, request: Redact) -> Survey:
    if request.caller.is_agent:  # it could mask a "do not" in every confirmed memory, for good
        raise Forbidden("an agent cannot redact; ask the person to run `engram redact`")
    secret = request.secret
    if not SHORTEST <= utf8_size(secret, "the secret") <= LONGEST:
        raise Refused(f"a secret to redact has from {SHORTEST} to {LONGEST:,} bytes")
    if secret in MARKER or "[secret:" in secret:
        raise Refused("that is a mask that Engram wrote, not a secret")
    await service.drainer.finish()
    answer = await _survey(service, secret)
    if request.dry_run:
        return answer
    # Stored even if nothing here holds it, since another home or a later scan may.
    event = await asyncio.to_thread(
        redaction.new_redaction, secret, request.caller.erasers_signature
    )
    async with service.writer.exclusive() as appender:
        if not request.caller.person:
            await service.log.claim_redactions([event["id"]])
        await appender.append([event])
        service.log.redactions.text(secret)  # so that it is met, even if the log does not hold it
    await service.eraser.finish()
    return answer | {"status": "redacted"}


async def _survey(service: Service, secret: str) -> Survey:
    count, last = 0, None
    sample: list[Occurrence] = []
    sources: set[str] = set()
    async for event in erasures.holding(service.log, secret):
        if (clean := redaction.without(event, [secret])) is event:
            continue
        sources, memory = sources_of([clean["body"]], sources), event["body"]["memory"]
        count += memory != last
        if memory != last and len(sample) < _SAMPLE:
            sample.append({"id": event["id"], "excerpt": _excerpt(clean["body"])})
        last = memory
    return {"count": count, "sample": sample, "beyond_reach": beyond_reach(service.home, sources)}


def _excerpt(body: Body) -> str:
    text = next(text for text in strings_in(body) if MARKER in text)
    at = text.index(MARKER)
    return text[max(at - _CONTEXT, 0) : at + len(MARKER) + _CONTEXT]
