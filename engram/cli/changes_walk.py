"""The changes of mind that wait, at a terminal, one pair and one key at a time."""

from __future__ import annotations

from buffer.api.changes import Changes
from buffer.cli.keys import one_key
from buffer.cli.terminal import warn
from buffer.errors import Refused
from buffer.phrases import plural
from emitters.settling import settlement
from engram.cli import render, shared

_KEYS = "[y]es, it replaces that  [b]oth hold  [s]kip  [q]uit"


def count_changes(project: str) -> int:
    return shared.do(Changes(project=project, limit=1, glance=True))["total"]


def to_settle(count: int) -> str:
    return f"{plural(count, 'change')} of mind left for `engram settle`."


def walk_changes(project: str) -> int:
    """Gives how many are left."""
    skipped = 0
    while (found := shared.do(Changes(project=project, limit=1, offset=skipped)))["pairs"]:
        (pair,) = found["pairs"]
        left = render.styled(f"{found['total'] - skipped:,} left", "dim")
        print(f"\n{render.styled('A change of mind?', 'bold')}  {left}")
        print(f"{render.card(pair['newer'])}\nmay replace\n{render.card(pair['older'])}")
        if (key := one_key(render.styled(_KEYS, "bold"), "ybsq")) in ("q", ""):
            break
        try:
            if key == "s":
                skipped += 1
            else:
                print(render.styled(shared.outcome(shared.do(settlement(pair, key))), "green"))
        except Refused as refusal:
            warn(str(refusal))
    return found["total"]
