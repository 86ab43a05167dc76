"""An edit of a mirror's file, as a proposal. Anyone may have made it, so it changes nothing."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING, cast

from buffer import clock
from buffer.observation import apply_policy, draft
from buffer.records import Body
from engram.features.vault.mirror_file import MIRRORED_STATES, Edit
from engram.store.lineage import CURRENT, PROPOSED, REPLACED, Lineage, Version, same_content

if TYPE_CHECKING:
    from engram.service.core import Service

SOURCE = "mirror"


async def propose(
    service: Service, lineage: Lineage, edit: Edit, earlier: str | None
) -> tuple[str, list[str]]:
    """The version that holds the edit, and what the policy kept out of it.

    `earlier` is the proposal of this file's last save, which this one carries on.
    """
    target = _target(lineage, edit, earlier)
    fields = dict(edit.fields)
    if target and fields.get("data") == target.body.get("data"):
        fields["data"] = None  # it is inherited as it is, where a draft would settle its dates anew
    event = draft(fields, service.home, source=SOURCE, agent=SOURCE, global_key=not target)
    event, masked = await asyncio.to_thread(apply_policy, event)
    body = event["body"]
    if target is None:  # the memory has expired, and the edit stands alone
        body["key"] = f"{SOURCE}:{lineage.events[0]['body']['memory']}"
    else:
        for version in lineage.versions.values():
            if same_content(version.body, target.body | cast("Body", body)) and (
                version.state != REPLACED or masked  # such a file stays, and is read again
            ):
                return version.id, masked
        if "thread" in target.body:
            body["thread"] = target.body["thread"]
        body["at"] = target.body.get("at", target.event["time"])
        body |= {"replaces": target.id, "proposal": True}
    return (await service.writer.submit([event]))[0]["id"], masked


def _target(lineage: Lineage, edit: Edit, earlier: str | None) -> Version | None:
    now = clock.now()
    live = {each.id: each for each in lineage.in_state(*MIRRORED_STATES) if not each.expired(now)}
    if earlier in live and live[earlier].state == PROPOSED:
        return live[earlier]
    heads = [each for each in live.values() if each.state == CURRENT] or list(live.values())
    return live.get(edit.version or "") or (heads[-1] if heads else None)
