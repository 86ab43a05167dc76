"""Finding the memories that may have a version put away, without folding each."""

from __future__ import annotations

from collections.abc import Collection

from buffer import clock
from engram.store.lineage import VERSION_TYPES
from engram.store.log import Log, listed
from engram.store.sqlite import IN_LIST

_CHANGED_OR_EXPIRED = f"""
SELECT DISTINCT memory FROM events
WHERE memory {IN_LIST} AND (+type NOT IN {VERSION_TYPES} OR body ->> 'expires' <= ?)
"""


async def changed_or_expired(log: Log, memories: Collection[str]) -> list[str]:
    found = await log.rows(_CHANGED_OR_EXPIRED, listed(memories), clock.now())
    return [memory for (memory,) in found]
