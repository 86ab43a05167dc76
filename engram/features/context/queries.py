"""The brief that an agent starts with. It needs only SQL, so it is quick."""

from __future__ import annotations

import time

from buffer import locks, spool, wire
from buffer.api.context import Context, Framed
from buffer.api.filters import Filters
from buffer.caller import CONFIRMED, EVIDENCE
from buffer.dates import zones
from buffer.errors import NotFound
from engram.features.context.resuming import in_short, opening
from engram.index.memory import is_checkpoint
from engram.recall.due import due_items
from engram.recall.file_changes import mark_changed_files
from engram.recall.framing import BYTES_A_TOKEN, Frame, Quotable
from engram.recall.newer import with_newer
from engram.recall.selection import Selection
from engram.recall.standing import Standing, branch_at
from engram.recall.work_done import is_trivia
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
_MOST_CAPTURES, _CAPTURES_LOOKED_AT = 6, 50
_ASKED, _ENDING = 140, 220  # bytes of an earlier exchange
_SHARE_OF_OPENING = 0.6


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
    if locks.holder(reader.home.path("scans", "lock")) is not None:
        frame.warn("A scan is under way, so the latest conversation may be missing.")
    standing = Standing(reader, filters, None if request.project else branch_at(request.cwd))
    room = int(request.budget * BYTES_A_TOKEN * _SHARE_OF_OPENING)
    first = opening(standing, request, room // 3)
    frame.open_with(first, room)
    told = {each["id"] for section in first.values() for each in section}
    frame.fill(hand_offs | _sections(reader, request, filters) | _done_lately(standing, told))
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
        found = reader.newest(wanted, request.budget // _TOKENS_AN_ITEM)
        mark_changed_files(found, request, reader)
        return [each for each in found if not (is_checkpoint(each) and each["project"])]

    def confirmed_first(refs: list[str] | None, kind: str) -> list[Memory]:
        trusts = (CONFIRMED, EVIDENCE)
        return [each for trust in trusts for each in newest(refs, [kind], ("trust", "in", [trust]))]

    learned = newest(None if own is None else [*own, ""], ["note", "fact", "procedure"])
    learned.sort(key=lambda each: each["agent"] == request.caller.agent)
    decisions = confirmed_first([*(own or ()), ""], "decision")
    return {
        "Preferences": with_newer(reader, confirmed_first(None, "preference"), filters),
        "Standing decisions": with_newer(reader, decisions, filters),
        "Due": due_items(reader, filters, zones.named(request.zone), now + _DUE_WITHIN),
        "Learned lately": with_newer(reader, learned, filters),
    }


def _done_lately(standing: Standing, told: set[str]) -> dict[str, Sequence[Quotable]]:
    def is_news(memory: Memory) -> bool:
        is_noise = memory["kind"] == "command" and (
            str(memory["data"].get("exit", 0)) != "0" or is_trivia(memory["text"])
        )
        return standing.is_here(memory) and not is_noise and memory["id"] not in told

    lately = ("at", ">=", time.time() - _LATELY)
    captured = [
        list(filter(is_news, standing.newest([kind], _CAPTURES_LOOKED_AT, lately)))
        for kind in ("commit", "exchange", "edit", "command")
    ]
    return {
        "Done lately": [
            in_short(each, _ASKED, _ENDING) if each["kind"] == "exchange" else each
            for each in _a_few_of_each(captured)
        ]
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
