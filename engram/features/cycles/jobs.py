"""The daemon's part in cycles, which work without it: sweeping, and clearing purged text."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING

from buffer import durable
from buffer.cycles import cycle_folder
from buffer.redacted import found_in, published
from engram.service import proved_time
from engram.service.registry import Erasure, eraser, job

if TYPE_CHECKING:
    from engram.service.core import Service

_SHORTEST_QUOTATION = 6  # a shorter text turns up in other values by chance


@job("cycles", every_seconds=3600)
async def sweep(service: Service) -> None:
    await asyncio.to_thread(cycle_folder.sweep, service.home, await proved_time.of(service))


@eraser
async def erase(service: Service, erasure: Erasure) -> None:
    quotable = [text for text in erasure.texts if len(text) >= _SHORTEST_QUOTATION]

    redactions = published(service.home)
    if redactions or erasure.projects:  # that costs only taking the snapshot again
        durable.remove(service.home.snapshot)

    def holds_purged(value: str) -> bool:
        plain = value.replace("\r\n", "\n")
        quotes = plain.strip() in erasure.texts or any(text in plain for text in quotable)
        return quotes or bool(found_in([value], redactions))

    if erasure.texts or redactions:
        await asyncio.to_thread(cycle_folder.erase, service.home, holds_purged)
