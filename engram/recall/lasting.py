"""The memories that have earned a place in a vault."""

from __future__ import annotations

import time

from buffer import clock
from buffer.api.vault import Candidate
from buffer.caller import CONFIRMED
from engram.index.schema import NEVER
from engram.recall.reader import Reader
from engram.recall.selection import Selection
from engram.store import sqlite

_OFTEN = 3
_SETTLED_DAYS = 30


def earned_most(
    reader: Reader, filters: Selection, recalls: dict[str, int], limit: int
) -> list[Candidate]:
    settled_by = time.time() - _SETTLED_DAYS * clock.parse_duration("1d")
    earned: dict[int, tuple[tuple[float, ...], list[str]]] = {}
    for where, bindings in filters.sql():
        found = sqlite.rows(
            reader.db,
            "SELECT seq, id, trust = ?, kind IN ('decision', 'procedure') AND at <= ?, feedback "
            f"FROM versions JOIN documents USING (seq) WHERE {where} "
            f"AND feedback >= 0 AND expires = {NEVER}",
            *(CONFIRMED, settled_by, *bindings),
        )
        for seq, id_, confirmed, settled, feedback in found:
            count = recalls.get(id_, 0)
            merits = {
                f"recalled {count} times": count >= _OFTEN,
                "marked useful": feedback > 0,
                f"confirmed, and over {_SETTLED_DAYS} days old": confirmed and settled,
            }
            if reasons := [reason for reason, holds in merits.items() if holds]:
                earned[seq] = (len(reasons), confirmed, count, seq), reasons
    best = sorted(earned, key=lambda seq: earned[seq][0], reverse=True)[:limit]
    return [{**memory, "reasons": earned[seq][1]} for seq, memory in reader.memories(best).items()]
