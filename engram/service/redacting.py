"""Masking redacted secrets in what was stored before the redaction came."""

from __future__ import annotations

import asyncio
import os
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from buffer.errors import Refused
from buffer.events import new_event
from buffer.home import Home
from buffer.records import Event
from buffer.redacted import masked
from engram.service.drain import edit_leftovers
from engram.service.erasure_proposals import rulings_on
from engram.store import picking
from engram.store.authority import confirmed_ids
from engram.store.redaction import REDACTED_TYPE, spellings, without
from engram.store.rewrites import memories_of

if TYPE_CHECKING:
    from engram.service.core import Service

_EVENTS_A_COMMIT = 250


async def mask_log(service: Service) -> set[str]:
    """Returns the events that changed. Later ones are masked as they are appended."""
    log, redactions = service.log, service.log.redactions
    changed_ids: set[str] = set()
    for after in range(0, log.position, _EVENTS_A_COMMIT):
        async with service.writer.exclusive() as appender:
            page = await picking.between(log, after, after + _EVENTS_A_COMMIT)
            # All that were met so far, since a project's ref holds its name in another letter case.
            secrets = await asyncio.to_thread(redactions.secrets_in, page) | redactions.met
            holding = [event for event in page if without(event, secrets) is not event]
            lineages = (await log.events_of(memories_of(holding))).values()
            ratified = confirmed_ids(event for events in lineages for event in events)
            clean = redactions.masked(page, secrets, ratified)
            if changed := [new for old, new in zip(page, clean, strict=True) if new is not old]:
                await appender.rewrite(changed, _notices(changed))
                changed_ids.update(event["id"] for event in changed)
            if proposals := await asyncio.to_thread(redactions.proposals, clean):
                await appender.append(proposals)
    if overtaken := await asyncio.to_thread(redactions.overtaken):
        async with service.writer.exclusive() as appender:
            await appender.append(await rulings_on(log, overtaken, "confirmed"))
    return changed_ids


def mask_files(service: Service) -> set[str]:
    """Mask the spool's leftovers. Returns the secrets, for the erasers of other files."""
    home, redactions = service.home, service.log.redactions

    def mask(content: bytes) -> bytes:
        clean = redactions.text(content.decode(errors="surrogateescape"))
        clean = masked(clean, [form for secret in [*redactions.met] for form in spellings(secret)])
        return clean.encode(errors="surrogateescape")

    edit_leftovers(home, mask)
    for file in Path(home.path("cycles")).rglob("*.jsonl"):  # the secret may stand nowhere else
        with suppress(FileNotFoundError):
            redactions.text(file.read_text(encoding="utf-8", errors="replace"))
    return set(redactions.met)


async def clear_own_files(home: Home, *clearers: Callable[[Home], None]) -> None:
    """For a feature's eraser, to mask the small files that were written without the daemon.

    A damaged file must not hold up every later erasure. `redact` names one that holds the secret.
    """
    if os.path.exists(home.redactions):
        for clear in clearers:
            with suppress(Refused):
                await asyncio.to_thread(clear, home)


def _notices(changed: list[Event]) -> list[Event]:
    targets = defaultdict(list)
    for event in changed:
        if "memory" in event["body"]:
            targets[event["body"]["memory"]].append(event["id"])
    return [new_event(REDACTED_TYPE, {"memory": m, "targets": ids}) for m, ids in targets.items()]
