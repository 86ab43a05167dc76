"""Questions that are only about a time, or about where work stopped. No text resembles them."""

from __future__ import annotations

import copy
import re
import time
from dataclasses import dataclass
from datetime import date, datetime
from typing import TYPE_CHECKING, cast

from buffer import clock
from buffer.api.reading import Answer, Hit, Verdict
from buffer.dates.periods import period_in
from buffer.errors import Refused
from buffer.kinds import DELIBERATE_KINDS
from buffer.records import Memory
from engram.index import tallies
from engram.index.memory import FAILED, MET_FAILURE
from engram.index.pieces import gist_of
from engram.recall.newer import marked
from engram.recall.repeats import mark_outcomes
from engram.recall.standing import Standing, branch_at
from engram.recall.work_done import is_trivia

if TYPE_CHECKING:
    from buffer.api.reading import Search
    from engram.recall.reader import Reader
    from engram.recall.selection import Condition, Selection

_HOUR, _WEEK = 3600, 7 * 86_400
_LONGEST_QUESTION = 200
_LOOKED_AT = 300
_STOPPED = re.compile(
    r"\b(?:(?:leave|left) (?:it |things )?off"
    r"|where (?:did|had|have) (?:\w+ )?(?:stop(?:ped)?|g[eo]t to)"
    r"|where (?:were|was|are|am) (?:we|i)|where (?:do )?(?:things|we) stand|catch me up"
    r"|(?:were|was) (?:we|i) (?:doing|working on)|last (?:time|session|conversation|chat)"
    r"|(?:do|did|work(?:ed)? on) last$|what(?: s| is) (?:next|left)|(?:still|left) to do)\b"
)
_STILL = re.compile(r"\b(?:still|is|s|are) (?:failing|broken)\b")
_LATELY = re.compile(r"\b(?:lately|recently|just now)\b")
_OF_THE_PAST = re.compile(
    r"\b(?:did|was|were|had|have|has|\w+ed|done|made|went|ran|broke|recap|summar\w+|activity"
    r"|commits|commands|edits|decisions|conversations|notes|changes|errors|failures|work|progress"
    r"|yesterday|today|this|last|past|ago|since|lately|recently|now)\b"
)
_SPAN = re.compile(r"\b(?:last|past) (?:(\d{1,3}) ((?:minute|hour|day|week)s?)|hour)\b")
_HOURS = {"morning": (0, 12), "afternoon": (12, 18), "evening": (17, 24), "night": (18, 30)}
_PART_OF_DAY = re.compile(rf"\b(this |last )?({'|'.join(_HOURS)})\b")
_FAILING = frozenset("fail failed failing fails failure failures broke broken errors wrong".split())
_KINDS = {
    word: kind
    for kind, words in {
        "decision": "decide decided decisions",
        "commit": "commit commits committed",
        "command": "command commands run ran",
        "edit": "edit edits edited",
        "exchange": "conversations discuss discussed talk talked",
        "note": "notes",
    }.items()
    for word in words.split()
}
_FILLER = frozenset(
    "a about accomplish accomplished activity all and any anything are at been can change changed "
    "changes continue did do does doing done during earlier everything far finish finished from "
    "get give go going got had happen happened happening has have here i in is it list made make "
    "me my new of on our over pick please progress project recap remind repo resume s show since "
    "so summarise summarize summary tell that the there things this to up us ve was we went were "
    "what whats where which work worked working you".split()
)


@dataclass(slots=True)
class _Time:
    words: str
    start: float
    end: float
    whole_day: tuple[float, float] | None = None  # around a part of one


def answer_about_time(reader: Reader, request: Search, filters: Selection) -> Answer | None:
    """None if the question has a subject, which search is for."""
    if len(request.query) > _LONGEST_QUESTION:
        return None
    text = " ".join(re.findall(r"\w+(?:-\w+)*", request.query.casefold()))
    stopped, still = _STOPPED.search(text), _STILL.search(text)
    when, rest = _time_in(_STILL.sub(" failing ", _STOPPED.sub(" ", text)))
    if not (when or stopped or still):
        return None
    if not (stopped or still or _OF_THE_PAST.search(text)):
        return None  # "Monday" and "what is on Monday" look for what is said of that day
    words = set(rest.split()) - _FILLER
    agents = {
        name: {name, name.partition("-")[0]} for name, _ in tallies.totals(reader.db, "agent")
    }
    named = [name for name, ways in agents.items() if ways & words]
    if words.difference(_FAILING, _KINDS, *(agents[name] for name in named)):
        return None
    filters = _narrowed(filters, *([("agent", "in", named)] if named else []))
    if kinds := [_KINDS[word] for word in words if word in _KINDS]:
        filters = _narrowed(filters, ("kind", "in", kinds))
    failing = bool(words & _FAILING)
    if when and (failing or not stopped):
        return _of_a_time(reader, filters, when, failing, request.limit)
    if when:
        filters = _narrowed(filters, ("at", "<=", when.end))
    return _where_it_stands(Standing(reader, filters, branch_at(request.cwd)), failing, request)


def _time_in(text: str) -> tuple[_Time | None, str]:
    """With the rest of the text."""
    now = time.time()
    if span := _SPAN.search(text) or _LATELY.search(text):
        typed = "1h" if span[0].endswith(" hour") and not span[1] else "".join(span.groups(""))
        try:
            seconds = clock.parse_duration(typed) if typed else _WEEK
        except Refused:  # "the last 0 days"
            return None, text
        return _Time(span[0], now - seconds, now), text.replace(span[0], " ")
    if part := _PART_OF_DAY.search(text):
        text = text.replace(part[0], {"this ": "today", "last ": "yesterday"}.get(part[1], ""))
    if not (period := period_in(text, date.today(), date.today())):
        return None, text
    when = _Time(period.words, period.start, now if "since" in text.split() else period.end - 1e-3)
    if part and period.end - period.start <= 25 * _HOUR:
        first, last = (period.start + hour * _HOUR for hour in _HOURS[part[2]])
        words = part[0] if part[1] else f"{period.words} {part[2]}"
        when = _Time(words, first, now if when.end == now else last, (when.start, when.end))
    return when, text.replace(period.words, " ")


def _of_a_time(
    reader: Reader, filters: Selection, when: _Time, failing: bool, limit: int
) -> Answer:
    def between(start: float, end: float) -> list[Hit]:
        within = _narrowed(filters, ("at", ">=", start), ("at", "<=", end))
        standing = Standing(reader, within, None)
        hits = _failures(standing) if failing else _work(standing)
        mark_outcomes(reader, hits[:limit], within)
        return marked(reader, hits, filters)

    what = "what failed" if failing else "what was stored"
    span = " to ".join(
        f"{datetime.fromtimestamp(at):%Y-%m-%d %H:%M}" for at in (when.start, when.end)
    )
    if hits := between(when.start, when.end):
        more = " There is more: `recent` with `since` and `until` lists it." * (len(hits) > limit)
        return _answer("strong", f"This is {what} from {span}.{more}", hits[:limit])
    nothing = f"{'No failure' if failing else 'Nothing'} is stored from {span}."
    if when.whole_day and (hits := between(*when.whole_day)):
        return _answer("weak", f"{nothing} These hits are from the rest of that day.", hits[:limit])
    return _answer("none", nothing, [])


def _work(standing: Standing) -> list[Hit]:
    """Conversations, notes and commits take turns. Edits and commands follow."""
    told = [
        standing.newest(kinds, _LOOKED_AT) for kinds in (["exchange"], DELIBERATE_KINDS, ["commit"])
    ]
    ranked = [(rank, each) for memories in told for rank, each in enumerate(memories)]
    ranked.sort(key=lambda pair: pair[0])
    small = standing.newest(["edit", "command"], _LOOKED_AT)
    return _folded([*(each for _, each in ranked), *filter(_matters, small)])


def _failures(standing: Standing) -> list[Hit]:
    """A command's hit is its last failure, even if it passed later."""
    found = standing.newest(["command"], _LOOKED_AT, ("seq", "has", FAILED))
    found += standing.newest(["exchange"], _LOOKED_AT, ("seq", "has", MET_FAILURE))
    found.sort(key=lambda each: (_matters(each), each["at"]), reverse=True)
    return _folded(found)


def _where_it_stands(standing: Standing, failing: bool, request: Search) -> Answer:
    found = [run.memory for run in standing.failing()]
    if failing:
        advice = "These failed when they were last run." if found else "Nothing stored still fails."
        return _answer("strong" if found else "none", advice, _folded(found)[: request.limit])
    conversation = standing.last_conversation()
    found = [*standing.checkpoints(), *conversation[:1], *found, *conversation[1:3]]
    if hits := _folded(found):
        advice = "This is where work stopped: checkpoints, the last conversation, what still fails."
        return _answer("strong", advice, hits[: request.limit])
    if hits := _work(standing):
        advice = "There is no checkpoint or conversation. These hits are the latest work."
        return _answer("weak", advice, hits[: request.limit])
    return _answer("none", "No work is stored here yet.", [])


def _matters(memory: Memory) -> bool:
    return memory["kind"] != "command" or not is_trivia(memory["text"])


def _folded(memories: list[Memory]) -> list[Hit]:
    """Repeats are one hit, as in any search."""
    hits: dict[tuple[str, str], Hit] = {}
    for each in {memory["id"]: memory for memory in memories}.values():
        same = each["id"] if each["kind"] in DELIBERATE_KINDS else each["text"]
        first = cast(Hit, {**each, "score": 1.0, "match": "strong", "count": 0})
        hits.setdefault((each["kind"], same), first)["count"] += 1
    return list(hits.values())


def _answer(verdict: Verdict, listed: str, hits: list[Hit]) -> Answer:
    """What was `listed` is a notice too, since each interface words a verdict its own way."""
    graded = [hit | {"match": verdict, "passages": gist_of(hit)} for hit in hits]
    return {"verdict": verdict, "advice": listed, "notices": [listed], "hits": graded}


def _narrowed(filters: Selection, *conditions: Condition) -> Selection:
    narrower = copy.copy(filters)
    narrower.conditions = [*filters.conditions, *conditions]
    return narrower
