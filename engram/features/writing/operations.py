"""New memories and versions."""

from __future__ import annotations

from typing import TYPE_CHECKING

from buffer.api.writing import Observe, Results, SaveDrafts
from buffer.observation import check_draft, draft
from buffer.records import Saved
from engram.service.registry import operation
from engram.service.storing import store

if TYPE_CHECKING:
    from engram.service.core import Service


@operation(SaveDrafts)
async def drafts(service: Service, request: SaveDrafts) -> Results:
    for each in request.drafts:
        check_draft(each)
    return {"results": await store(service, request.drafts)}


@operation(Observe)
async def observations(service: Service, request: Observe) -> Saved:
    fields = {name: value for name, value in request.params.items() if name != "asker"}
    event = draft(fields, service.home, source="http", agent=request.asker or None)
    return (await store(service, [event]))[0]
