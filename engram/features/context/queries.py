"""The brief that an agent starts with, and reminders. The brief needs only SQL, so it is quick."""

from __future__ import annotations

import time

from buffer import spool, wire
from buffer.api.context import Context, Reminders
from buffer.api.filters import Filters
from buffer.caller import CONFIRMED, EVIDENCE
from buffer.errors import NotFound
from buffer.observation import DELIBERATE_KINDS
from buffer.wire import Json
from engram.recall import params as read
from engram.recall.due import due_items
from engram.recall.framing import Frame
from engram.recall.reader import Reader
from engram.recall.selection import Selection
from engram.service.registry import query

TYPE_CHECKING = False
if TYPE_CHECKING:
    from buffer.wire import Json
    from engram.recall.reader import Reader
    from engram.recall.selection import Condition

DEFAULT_TOKENS, FEWEST_TOKENS, MOST_TOKENS = 1000, 100, 20_000
_DAY = 86_400
_DUE_WITHIN = 3 * _DAY
_LATELY = 7 * _DAY
_TOKENS_AN_ITEM = 20  # at the least
_MOST_CAPTURES = 6


@query(Context)
def context(reader: Reader, request: Context) -> Json:
    params = request.params
    tokens = read.whole_number(params, "budget", DEFAULT_TOKENS, FEWEST_TOKENS, MOST_TOKENS)
    asked = {name: params.get(name) for name in ("project", "here", "zone")}
    filters = Selection(Filters(project=request.project, here=request.here), reader.projects)
    notices = [filters.notice] if filters.notice else []
    try:
        hand_offs = _cycle(reader, params)
    except NotFound as error:  # an agent may outlive the cycle that it was started in
        hand_offs = {}
        notices.append(str(error))
    frame = Frame(tokens, filters.project, params.get("seen"))
    for notice in notices:
        frame.warn(notice)
    if spool.pending(reader.home) or reader.unindexed():
        frame.warn("The latest saves are safe, but not in this brief yet.")
    sections = _sections(reader, asked, filters, request.caller.agent, tokens // _TOKENS_AN_ITEM)
    frame.fill(hand_offs | sections)
    return frame.answer() | {"notices": notices}


def _sections(
    reader: Reader, asked: Json, filters: Selection, asker: str, most: int
) -> dict[str, list[Json]]:
    now, usual = time.time(), filters.conditions
    everywhere = ["", *(ref for each in reader.projects.all() for ref in each.stored_refs)]
    placed = filters.scopes != [[]]
    own = filters.scopes[0][0][2] if placed else []

    def newest(refs: list[str], kinds: list[str], *conditions: Condition) -> list[Json]:
        filters.scopes = [[("project", "in", refs), ("kind", "in", kinds)]]
        filters.conditions = [*usual, *conditions]
        return reader.newest(filters, most)

    def confirmed_first(refs: list[str], kind: str) -> list[Json]:
        trusts = (CONFIRMED, EVIDENCE)
        return [each for trust in trusts for each in newest(refs, [kind], ("trust", "in", [trust]))]

    learned = newest([*own, ""] if placed else everywhere, ["note", "fact", "procedure"])
    captured = [
        newest(own if placed else everywhere, [kind], ("at", ">=", now - _LATELY))
        for kind in ("commit", "exchange", "edit", "command")
    ]
    return {
        "Preferences": confirmed_first(everywhere, "preference"),
        "Standing decisions": confirmed_first([*own, ""], "decision"),
        "Due": due_items(reader, asked, now + _DUE_WITHIN),
        "Learned lately": sorted(learned, key=lambda memory: memory["agent"] == asker),
        "Done lately": _a_few_of_each(captured),
    }


def _a_few_of_each(kinds: list[list[Json]]) -> list[Json]:
    """Without repeats, and so that a day of commands does not hide a commit."""
    distinct = [list({each["text"]: each for each in kind[::-1]}.values()) for kind in kinds]
    ranked = [
        (rank, memory)
        for kind in distinct
        for rank, memory in enumerate(sorted(kind, key=lambda each: each["at"], reverse=True))
    ]
    return [memory for _, memory in sorted(ranked, key=lambda pair: pair[0])[:_MOST_CAPTURES]]


def _cycle(reader: Reader, params: Json) -> dict[str, list[Json]]:
    """The `cycle` that is named; or with `live_cycle`, the one last written to."""
    named = read.text(params, "cycle")
    if not named and not read.flag(params, "live_cycle"):
        return {}
    from buffer import cycles

    if not (named := named or next((each["id"] for each in cycles.live(reader.home)), None)):
        return {}
    cycle = cycles.show(reader.home, named)
    return {
        f"Hand-offs in the live cycle {cycle['id']}": [
            {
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


_MOST = 3
_TOKENS = 600
_LONGEST_PROMPT = 2000
_SHARE_OF_BEST_SCORE = 0.8  # the verdict vouches for the best hit, not for those far behind it


@query(Reminders)
def reminders(reader: Reader, request: Reminders) -> Json:
    """The `prompt` is not called a query, because a record may be kept of those."""
    params = request.params
    filters = Selection(Filters(here=request.here, kind=DELIBERATE_KINDS), reader.projects)
    prompt = read.required_text(params, "prompt")[:_LONGEST_PROMPT]
    found = reader.searcher.search(prompt, filters, _MOST)
    hits = found["hits"] if found["verdict"] == "strong" else []
    close = [hit for hit in hits if hit["score"] >= _SHARE_OF_BEST_SCORE * hits[0]["score"]]
    frame = Frame(_TOKENS, filters.project, params.get("seen"))
    frame.fill({"Related to this prompt": close})
    return frame.answer()
