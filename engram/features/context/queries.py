"""The brief that an agent starts with. It needs only SQL, so it is quick."""

from __future__ import annotations

import time

from buffer import spool, wire
from buffer.api.context import Context, Framed
from buffer.api.filters import Filters
from buffer.caller import CONFIRMED, EVIDENCE
from buffer.dates import zones
from buffer.errors import NotFound
from engram.recall.due import due_items
from engram.recall.framing import Frame, Quotable
from engram.recall.newer import with_newer
from engram.recall.selection import Selection
from engram.service.registry import query

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from buffer.records import Memory
    from engram.recall.reader import Reader
    from engram.recall.selection import Condition

_DAY = 86_400
_DUE_WITHIN = 3 * _DAY
_LATELY = 7 * _DAY
_TOKENS_AN_ITEM = 20  # at the least
_MOST_CAPTURES = 6


@query(Context)
def context(reader: Reader, request: Context) -> Framed:
    filters = Selection(Filters(project=request.project, here=request.here), reader.projects)
    notices = filters.notices
    try:
        hand_offs = _hand_offs(reader, request)
    except NotFound as error:  # an agent may outlive the cycle that it was started in
        hand_offs = {}
        notices.append(str(error))
    frame = Frame(request.budget, filters.project, request.seen)
    for notice in notices:
        frame.warn(notice)
    if spool.pending(reader.home) or reader.unindexed():
        frame.warn("The latest saves are safe, but not in this brief yet.")
    frame.fill(hand_offs | _sections(reader, request, filters))
    return {**frame.answer(), "notices": notices}


def _sections(
    reader: Reader, request: Context, filters: Selection
) -> dict[str, Sequence[Quotable]]:
    now, own = time.time(), filters.refs

    def newest(refs: list[str] | None, kinds: list[str], *conditions: Condition) -> list[Memory]:
        """Without `refs`, in any project."""
        wanted = Selection(Filters(kind=kinds), reader.projects)
        wanted.conditions += conditions
        if refs is not None:
            wanted.conditions.append(("project", "in", refs))
        return reader.newest(wanted, request.budget // _TOKENS_AN_ITEM)

    def confirmed_first(refs: list[str] | None, kind: str) -> list[Memory]:
        trusts = (CONFIRMED, EVIDENCE)
        return [each for trust in trusts for each in newest(refs, [kind], ("trust", "in", [trust]))]

    learned = newest(None if own is None else [*own, ""], ["note", "fact", "procedure"])
    learned.sort(key=lambda each: each["agent"] == request.caller.agent)
    decisions = confirmed_first([*(own or ()), ""], "decision")
    captured = [
        newest(own, [kind], ("at", ">=", now - _LATELY))
        for kind in ("commit", "exchange", "edit", "command")
    ]
    return {
        "Preferences": with_newer(reader, confirmed_first(None, "preference"), filters),
        "Standing decisions": with_newer(reader, decisions, filters),
        "Due": due_items(reader, filters, zones.named(request.zone), now + _DUE_WITHIN),
        "Learned lately": with_newer(reader, learned, filters),
        "Done lately": _a_few_of_each(captured),
    }


def _a_few_of_each(kinds: list[list[Memory]]) -> list[Memory]:
    """Without repeats, and so that a day of commands does not hide a commit."""
    distinct = [list({each["text"]: each for each in kind[::-1]}.values()) for kind in kinds]
    ranked = [
        (rank, memory)
        for kind in distinct
        for rank, memory in enumerate(sorted(kind, key=lambda each: each["at"], reverse=True))
    ]
    return [memory for _, memory in sorted(ranked, key=lambda pair: pair[0])[:_MOST_CAPTURES]]


def _hand_offs(reader: Reader, request: Context) -> dict[str, Sequence[Quotable]]:
    if not (request.cycle or request.live_cycle):
        return {}
    from buffer import cycles

    named = request.cycle or next((each["id"] for each in cycles.live(reader.home)), None)
    if not named:
        return {}
    cycle = cycles.show(reader.home, named)
    return {
        f"Hand-offs in the live cycle {cycle['id']}": [
            {
                "id": "",
                "at": entry["at"],
                "agent": entry["step"],
                "kind": entry["key"],
                "text": value if isinstance(value := entry["value"], str) else wire.dumps(value),
                "project": None,
                "data": {},
                "trust": EVIDENCE,
            }
            for entry in cycle["entries"]
            if not entry["replaced"]
        ]
    }
