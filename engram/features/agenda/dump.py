"""Jotted text, split into typed memories. `engram dump` splits it too, and needs no daemon."""

from __future__ import annotations

import asyncio
import time
from typing import TYPE_CHECKING

from buffer.api.agenda import Dump
from buffer.observation import draft
from buffer.wire import Json
from engram.recall import params as read
from engram.service.registry import operation
from engram.service.storing import store

if TYPE_CHECKING:
    from engram.service.core import Service


@operation(Dump)
async def dump(service: Service, request: Dump) -> Json:
    """From anyone, so always evidence."""
    from buffer.dates import zones
    from buffer.dates.freetext import memories_in, outcome

    params = request.params
    text, zone = read.required_text(params, "text"), read.text(params, "zone")
    zones.named(zone)  # an unknown one is refused, not remarked on
    memories, remarks = await asyncio.to_thread(memories_in, text, time.time(), zone=zone)
    shared = {name: params.get(name) for name in ("project", "tags")}
    drafts = [
        draft(fields | shared, service.home, source="dump", agent=params.get("asker"))
        for fields in memories
    ]
    return outcome(memories, await store(service, drafts), remarks)
