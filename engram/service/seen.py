"""The stamp of a memory's state, by which a ruling names what its maker was shown."""

from __future__ import annotations

import hashlib

from buffer.errors import Conflict
from engram.store.lineage import Lineage

_BYTES = 4  # a Telegram button holds 64 bytes, with an id among them


def stamp_of(lineage: Lineage) -> str:
    """Every event changes it but praise, which nobody needs to see before they rule."""
    ids = (each["id"] for each in lineage.events if each["body"].get("vote") != "useful")
    return hashlib.blake2b(" ".join(ids).encode(), digest_size=_BYTES).hexdigest()


def require_unchanged(lineage: Lineage, seen: str, named: str) -> None:
    """A caller who names no state rules on the present one."""
    if seen and seen != stamp_of(lineage):
        raise Conflict(f"memory {named[:8]} has changed since it was shown, so nothing was done")
