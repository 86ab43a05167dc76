"""Jotted text, split into typed memories. `engram dump` splits it too, and needs no daemon."""

from __future__ import annotations

import asyncio
import time

from buffer.api.agenda import Dump, Jots
from buffer.dates import zones
from buffer.observation import draft
from engram.service.core import Service
from engram.service.registry import operation
from engram.service.storing import store


@operation(Dump)
async def dump(service: Service, request: Dump) -> Jots:
    from buffer.jots import memories_in, outcome

    zone = request.zone or None
    zones.named(zone)  # an unknown one is refused, not remarked on
    jots, remarks = await asyncio.to_thread(memories_in, request.text, time.time(), zone=zone)
    shared = {"project": request.project or None, "tags": list(request.tags)}
    drafts = [
        draft({**jot, **shared}, service.home, source="dump", agent=request.asker) for jot in jots
    ]
    return outcome(jots, await store(service, drafts), remarks)
