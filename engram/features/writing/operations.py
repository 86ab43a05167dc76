"""New memories and versions."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING

from buffer import latest_time
from buffer.api.writing import Observe, SaveDrafts
from buffer.errors import Refused
from buffer.observation import apply_policy, check_draft, draft
from buffer.wire import Json
from engram.service.registry import operation

if TYPE_CHECKING:
    from engram.service.core import Service

_SMALL_TEXT = 4096


@operation(SaveDrafts)
async def drafts(service: Service, request: SaveDrafts) -> Json:
    """From Engram's own writers, which have stamped the trust."""
    given = request.params.get("drafts")
    if not isinstance(given, list):
        raise Refused("drafts must be a list")
    for each in given:
        check_draft(each)
    return {"results": await store(service, given)}


@operation(Observe)
async def observations(service: Service, request: Observe) -> Json:
    """The fields of a memory, from anyone. Always evidence."""
    fields = {name: value for name, value in request.params.items() if name != "asker"}
    event = draft(fields, service.home, source="http", agent=request.params.get("asker"))
    return (await store(service, [event]))[0]


async def store(service: Service, drafts: list[Json]) -> list[Json]:
    def clean() -> list[tuple[Json, list[str]]]:
        return [apply_policy(each) for each in drafts]

    small = len(drafts) == 1 and len(drafts[0]["body"]["text"]) < _SMALL_TEXT
    cleaned = clean() if small else await asyncio.to_thread(clean)
    if any("replaces" in each["body"] or "key" in each["body"] for each in drafts):
        await service.catch_up(index=False)  # an earlier version may still be in the spool
    results = await service.writer.submit([event for event, _ in cleaned])
    results = latest_time.with_ttl_notes(service.home.root, drafts, results)
    return [
        result | {"masked": masked} if masked else result
        for result, (_, masked) in zip(results, cleaned, strict=True)
    ]
