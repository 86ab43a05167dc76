"""Masking redacted secrets in what was stored before the redaction came."""

from __future__ import annotations

import asyncio
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from buffer import durable, spool
from buffer.events import new_event
from buffer.redacted import masked
from buffer.wire import Json
from engram.store.redaction import REDACTED_TYPE, Redactions, spellings, without

if TYPE_CHECKING:
    from engram.service.core import Service

_EVENTS_A_COMMIT = 250


async def mask_log(service: Service) -> set[str]:
    """Returns the events that changed. Later ones are masked as they are appended."""
    log = service.log
    changed_ids: set[str] = set()
    for after in range(0, log.position, _EVENTS_A_COMMIT):
        async with service.writer.exclusive():
            page = await log.events("seq > ? AND seq <= ?", after, after + _EVENTS_A_COMMIT)
            if changed := await asyncio.to_thread(_changed, log.redactions, page):
                await service.writer.rewrite(changed, _notices(changed))
                changed_ids.update(event["id"] for event in changed)
    return changed_ids


def mask_files(service: Service) -> set[str]:
    """Mask the spool's leftovers. Returns the secrets, for the erasers of other files."""
    home, redactions = service.home, service.log.redactions
    partial = [p for p in spool.files_in(home.spool) if p.endswith(durable.PARTIAL_SUFFIX)]
    for path in (*spool.files_in(home.rejected), *partial):
        try:
            content = Path(path).read_bytes().decode(errors="surrogateescape")
        except FileNotFoundError:
            continue
        clean = redactions.text(content)
        clean = masked(clean, [form for secret in [*redactions.met] for form in spellings(secret)])
        if clean != content and path in partial:
            durable.remove(path)  # if its writer lives, the rename fails and it says so
        elif clean != content:
            durable.write_file(path, clean.encode(errors="surrogateescape"))
    for file in Path(home.path("cycles")).rglob("*.jsonl"):  # the secret may stand nowhere else
        with suppress(FileNotFoundError):
            redactions.text(file.read_text(encoding="utf-8", errors="replace"))
    return set(redactions.met)


def _changed(redactions: Redactions, page: list[Json]) -> list[Json]:
    redactions.secrets_in(page)
    # All that were met so far, since a project's ref holds its name in another letter case.
    secrets = set(redactions.met)
    pairs = ((event, without(event, secrets)) for event in page if secrets)
    return [clean for event, clean in pairs if clean is not event]


def _notices(changed: list[Json]) -> list[Json]:
    targets = defaultdict(list)
    for event in changed:
        if "memory" in event["body"]:
            targets[event["body"]["memory"]].append(event["id"])
    return [new_event(REDACTED_TYPE, {"memory": m, "targets": ids}) for m, ids in targets.items()]
