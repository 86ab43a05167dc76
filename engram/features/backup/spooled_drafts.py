"""Taking in the writes that were still in the spool when a backup was made."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING

from buffer.api.backup import RestoreDrafts
from buffer.caller import CONFIRMED
from buffer.errors import Refused
from buffer.observation import apply_policy, check_draft
from buffer.wire import Json
from engram.service.registry import operation
from engram.service.taking_in import take_in
from engram.store import foreign
from engram.store.log import listed
from engram.store.sqlite import IN_LIST

if TYPE_CHECKING:
    from engram.service.core import Service


@operation(RestoreDrafts)
async def restore_drafts(service: Service, request: RestoreDrafts) -> Json:
    """Trust is treated as in an import: only a person brings `confirmed` in, or gives it back."""
    given = request.params.get("drafts")
    if not isinstance(given, list):
        raise Refused("drafts must be a list")
    drafts = await asyncio.to_thread(lambda: list(map(_checked, given)))
    confirmed = [draft["id"] for draft in drafts if draft["body"]["trust"] == CONFIRMED]
    if request.caller.person:
        claims = await service.log.events(f"id {IN_LIST} AND body ->> 'claimed'", listed(confirmed))
        vouched = [claim | {"body": claim["body"] | {"trust": CONFIRMED}} for claim in claims]
        await take_in(service, vouched, keep_trust=True)
    else:
        drafts = list(map(foreign.as_evidence, drafts))
    results = await service.writer.submit(drafts, late=True)
    added = sum(result["status"] == "stored" for result in results)
    demoted = 0 if request.caller.person else len(confirmed)
    return {"added": added, "known": len(given) - added, "demoted": demoted}


def _checked(draft: Json) -> Json:
    check_draft(draft)
    return apply_policy(draft)[0]
