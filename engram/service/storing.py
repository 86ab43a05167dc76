"""Putting drafts that are known to be well formed into the log, under the policy."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING

from buffer import latest_time
from buffer.observation import apply_policy
from buffer.records import Draft, Saved

if TYPE_CHECKING:
    from engram.service.core import Service

_SMALL_TEXT = 4096


async def store(service: Service, drafts: Sequence[Draft]) -> list[Saved]:
    def clean() -> list[tuple[Draft, list[str]]]:
        return [apply_policy(each) for each in drafts]

    small = len(drafts) == 1 and len(drafts[0]["body"]["text"]) < _SMALL_TEXT
    cleaned = clean() if small else await asyncio.to_thread(clean)
    if any("replaces" in each["body"] or "key" in each["body"] for each in drafts):
        await service.catch_up(index=False)  # an earlier version may still be in the spool
    submitted = await service.writer.submit([event for event, _ in cleaned])
    results = latest_time.with_ttl_notes(service.home.root, list(drafts), submitted)
    for result, (_, masked) in zip(results, cleaned, strict=True):
        if masked:
            result["masked"] = masked
    return results
