"""Clearing out what hooks told conversations that are long over."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING

from engram.features.context import conversations
from engram.service.redacting import clear_own_files
from engram.service.registry import Erasure, eraser, job

if TYPE_CHECKING:
    from engram.service.core import Service


@job("forgetting old conversations", every_seconds=86_400)
async def sweep(service: Service) -> None:
    await asyncio.to_thread(conversations.sweep, service.home)


@eraser
async def erase(service: Service, _: Erasure) -> None:
    await clear_own_files(service.home, conversations.clear_redacted)
