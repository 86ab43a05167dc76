"""Erasing a secret that the policy missed, and keeping the memories that held it."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING

import orjson

from buffer.api.erasing import Redact
from buffer.errors import Forbidden, Refused
from buffer.observation import utf8_size
from buffer.redacted import MARKER, strings_in
from buffer.wire import Json
from engram.recall import params as read
from engram.service.purging import beyond_reach, sources_of
from engram.service.registry import operation
from engram.store import redaction
from engram.store.redaction import LONGEST, SHORTEST

if TYPE_CHECKING:
    from engram.service.core import Service

_SAMPLE = 10
_CONTEXT = 50
_EVENTS_A_PAGE = 250


@operation(Redact)
async def redact(service: Service, request: Redact) -> Json:
    """With `dry_run`, only say where `secret` stands."""
    if request.caller.is_agent:  # it could mask a "do not" in every confirmed memory, for good
        raise Forbidden("an agent cannot redact; ask the person to run `engram redact`")
    secret = _secret(request.params)
    await service.drainer.finish()
    answer = await _survey(service, secret)
    if read.flag(request.params, "dry_run"):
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


def _secret(params: Json) -> str:
    secret = read.required_text(params, "secret")
    if not SHORTEST <= utf8_size(secret, "the secret") <= LONGEST:
        raise Refused(f"a secret to redact has from {SHORTEST} to {LONGEST:,} bytes")
    if secret in MARKER or "[secret:" in secret:
        raise Refused("that is a mask that Engram wrote, not a secret")
    return secret


async def _survey(service: Service, secret: str) -> Json:
    count, after, last = 0, ("", 0), None
    sample: list[Json] = []
    sources: set[str] = set()
    while rows := await service.log.rows(
        "SELECT memory, seq, id, type, body FROM events INDEXED BY events_of_memory "
        "WHERE (memory, seq) > (?, ?) AND instr(body, ?) ORDER BY memory, seq LIMIT ?",
        *(*after, orjson.dumps(secret).decode()[1:-1], _EVENTS_A_PAGE),
    ):
        after = rows[-1][:2]
        for memory, _, id_, event_type, body in rows:
            event: Json = {"type": event_type, "body": orjson.loads(body)}
            if (clean := redaction.without(event, [secret])) is event:
                continue
            sources = sources_of([clean["body"]], sources)
            count += memory != last
            if memory != last and len(sample) < _SAMPLE:
                sample.append({"id": id_, "excerpt": _excerpt(clean["body"])})
            last = memory
    return {"count": count, "sample": sample, "beyond_reach": beyond_reach(service.home, sources)}


def _excerpt(body: Json) -> str:
    text = next(text for text in strings_in(body) if MARKER in text)
    at = text.index(MARKER)
    return text[max(at - _CONTEXT, 0) : at + len(MARKER) + _CONTEXT]
