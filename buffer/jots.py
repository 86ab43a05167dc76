"""Splitting a jotted text into typed memories, by rules for English. In doubt, it is a note."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import NotRequired, TypedDict, cast

from buffer import policy
from buffer.api.agenda import Jots, Jotted
from buffer.dates.disguises import doubtful_name_in
from buffer.dates.due_dates import resolved
from buffer.dates.mentions import dates_in, mentions, unread_time_in, without_mentions
from buffer.dates.schedule import schedule_in
from buffer.errors import Refused
from buffer.kinds import DATED_KINDS, DELIBERATE_KINDS
from buffer.observation import checked_text, dates_of
from buffer.policy.private import still_public
from buffer.records import Content, Data

MOST_PIECES = 200
MOST_CHARACTERS = 32_000
_MOST_CLAUSES = 30  # a sentence with more is prose, not a list of things to do
Span = tuple[int, int]


class Jot(TypedDict):
    text: str
    kind: str
    data: NotRequired[Data]


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_BULLET = _words(r"^\s*(?:[-*•]|\d\d?[.)])\s+")
_CLAUSE_BREAK = _words(r",\s+(?:and then |then )?|(?<=[a-z]{2}),(?=[a-z]{2})")
_AND = _words(r" (?:and then|and|then) ")
_ENCLOSED = re.compile(r'\([^()]*\)|"[^"]*"|“[^“”]*”|`[^`]*`')
_CONTINUES = _words(r"(?:and|or|but|so|because|since|which|who|if|unless|with|not|to|for|at|in)\b")
_FILLER = _words(r"\W+|\b(?:on|by|at|due|from|starting|and)\b")
_LABEL = _words(rf"(?:(?P<kind>{'|'.join(DELIBERATE_KINDS)}):|todo\b|to-?do:|\[ ?\])")
_DECISION = _words(r"(?:(?:we|i)(?:'ve| have)? )?decided\b")
_ERRAND = _words(
    r"(?:(?:and|please|also) )*(?:(?:i|we) )?(?:need to|have to|must|remember to|remind me"
    r"|don['’]t forget|(?:ask|book|bring|buy|call|cancel|change|check|clean|collect|deploy|drop off"
    r"|email|feed|file|finish|fix|get|mow|order|pay|phone|pick up|post|print|renew|replace|reply"
    r"|return|review|rotate|schedule|send|sign|submit|take|text|update|upgrade|wash|water|write)"
    r"(?! (?:is|are|was|were|has|had|of|with|\w+[^e\W]ed)\b))\s"
)
_ABBREVIATIONS = (
    "dr mr mrs ms prof st rd ave vs etc approx appt apt dept no nr tel incl min max ca inc ltd jr "
    "mon tue tues wed thu thur thurs fri sat sun jan feb mar apr jun jul aug sep sept oct nov dec"
).split()
_NOT_ABBREVIATED = "".join(rf"(?<!\b{word}\.)" for word in (r"[a-z\d]", *_ABBREVIATIONS))
_NOT_A_TITLE = r"(?<!\b[a-z]\.)(?<!\b(?:dr|mr|ms|st|vs)\.)(?<!\bmrs\.)(?<!\bprof\.)"
# Jots often have no capitals. After what may be an abbreviation, it takes one, or a new errand.
_SENTENCE_BREAK = _words(
    rf";\s+|(?<=[.!?])(?:{_NOT_ABBREVIATED}(?<!\.\.)\s+|{_NOT_A_TITLE}\s+(?=(?-i:[A-Z]))"
    rf"|(?<!e\.g\.)(?<!i\.e\.)(?<!vs\.)(?<!dr\.)\s+(?={_ERRAND.pattern}))"
    rf"| [-–—] (?={_ERRAND.pattern})"
)
REMIND_ME = _words(
    r"\W*(?:(?:hey|hi|ok|okay|also|and|please|pls|(?:can|could|will|would) you),? )*"
    r"(?:remind (?:me|us)|(?:set |add )?(?:an? )?reminder(?=:| (?:to|for) )"
    r"|don['’]?t let me forget)\b"
)
_REMIND_ME_TO = _words(rf"^{REMIND_ME.pattern}(?::| to| about| of| that) (?=\S)")
_OCCASION = _words(
    r"\b(?:appointment|appt|birthday|checkup|class|concert|dentist|dinner|doctor|flight|haircut"
    r"|interview|lesson|lunch|meet|meeting|party|standup|vet|wedding)\b"
)
_DEADLINE = _words(r"\b(?:due|deadline|by)\b")
_PAST = _words(
    r"\b(?:was|were|had|did|went|came|got|saw|met|ran|said|told|paid|sent|bought|broke|took|made"
    r"|found|left|last|ago|since|yesterday|\w{2,}[^e\W]ed)\b|\[x\]"
)
_DENIAL = _words(r"\W*(?:there(?: is|['’]s) )?no\b")
_STATEMENT = _words(r"\b(?:is|are|am|be|has|have|runs|opens|closes|not|no|never|\w+n['’]t|it's)\b")


def memories_in(
    text: str, now: float, *, zone: str | None = None, default_kind: str = "note"
) -> tuple[list[Jot], list[str]]:
    """The fields of each memory, and remarks on what was masked or could not be dated.

    Each text is a stretch of the original, word for word.
    """
    if len(text) > MOST_CHARACTERS:
        raise Refused(f"the text is over {MOST_CHARACTERS:,} characters; `emit -` saves it whole")
    # Before it is split: a secret must not be parted from its label, nor <private> from its end.
    text, masked = policy.mask(checked_text(text))
    remarks = [f"masked before saving: {', '.join(masked)}"] if masked else []
    memories: list[Jot] = []
    for line in (_BULLET.sub("", line).strip() for line in text.splitlines()):
        prose_from = None
        for start, end in _pieces(line):
            fields: Jot = {"text": line[start:end], "kind": default_kind}
            try:
                fields = _typed(fields["text"], now, zone, default_kind)
            except Refused as reason:
                remarks.append(f"No date was set for {fields['text'][:60]!r}: {reason}")
            remarks += _doubts(fields)
            if fields["kind"] == "note" and prose_from is not None:
                memories[-1]["text"] = line[prose_from:end]
                continue
            prose_from = start if fields["kind"] == "note" else None
            memories.append(fields)
            if len(memories) > MOST_PIECES:
                raise Refused(
                    f"the text holds over {MOST_PIECES} memories; `emit -` saves it whole"
                )
    if not memories:
        raise Refused("nothing is left to store: all of the text is <private>")
    return [each | {"text": still_public(each["text"])} for each in memories], remarks


def reminders_in(text: str, now: float, *, zone: str) -> tuple[list[Jot], list[str]]:
    """As `memories_in`, for "remind me to …". It is one task, unless it has several dates."""
    pieces, remarks = memories_in(text, now, zone=zone, default_kind="task")
    dated = [each for each in pieces if "data" in each]
    if len(pieces) > 1 and len(dated) < 2:
        whole = Jot(text=still_public(policy.mask(checked_text(text))[0]), kind="task")
        pieces = [(dated or pieces)[0] | whole]
    return [
        each | {"kind": "task", "text": _REMIND_ME_TO.sub("", each["text"])} for each in pieces
    ], remarks


def outcome(
    memories: list[Jot], results: Sequence[Mapping[str, object]], remarks: list[str]
) -> Jots:
    """The answer to a dump: each memory with the result of saving it."""
    pairs = zip(memories, results, strict=True)
    hits = [{"data": {}, **jot, **dates_of(cast("Content", jot)), **saved} for jot, saved in pairs]
    return {"hits": cast(list[Jotted], hits), "notices": remarks}


def _typed(text: str, now: float, zone: str | None, default_kind: str) -> Jot:
    label, words = _LABEL.match(text), " ".join(without_mentions(text).split()) + " "
    kind = (label["kind"] or "task").lower() if label else None
    if kind is None and _DECISION.match(text):
        kind = "decision"
    elif kind is None and (_ERRAND.match(words.lstrip(",: ")) or _ERRAND.match(text)):
        kind = None if text.endswith("?") else "task"
    undated = Jot(text=text, kind=kind or default_kind)
    if kind not in (None, *DATED_KINDS):
        return undated
    if kind is None and default_kind == "note" and _is_remark(words):
        return undated
    if not (said := dates_in(text)):
        return undated
    data = resolved(said | {"zone": zone}, now)
    schedule = schedule_in(data)
    timed = schedule is not None and isinstance(schedule.due, datetime)
    attended = _OCCASION.search(words) or (timed and not _DEADLINE.search(words))
    return Jot(text=text, kind=kind or ("appointment" if attended else "task"), data=data)


def _doubts(jot: Jot) -> list[str]:
    schedule = schedule_in(jot.get("data", {}))
    if not schedule and (day := doubtful_name_in(jot["text"])) and not mentions(jot["text"]):
        return [f"No date was set for {jot['text'][:60]!r}: {day!r} seems part of a name"]
    if not (schedule and schedule.all_day and (loose := unread_time_in(jot["text"]))):
        return []
    hint = f"if {loose!r} is its time, write that like 14:30 or 2pm"
    return [f"No time was set for {jot['text'][:60]!r}: {hint}"]


def _is_remark(words: str) -> bool:
    """It tells of the past, asks, or states how things are, so a date in it is nothing to do."""
    plans = _OCCASION.search(words) or _DEADLINE.search(words)
    bare = not _FILLER.sub("", words)
    stated = _DENIAL.match(words) or (_STATEMENT.search(words) and not plans)
    return bool(bare or "?" in words or _PAST.search(words) or stated)


def _pieces(line: str) -> Iterator[Span]:
    if not line:
        return
    whole = [each.span() for each in (*_ENCLOSED.finditer(line), *mentions(line))]
    protected = {position for start, end in whole for position in range(start, end)}
    for sentence in _sentences(line, protected):
        clauses = _split(line, sentence, _CLAUSE_BREAK, protected)
        if len(clauses) > _MOST_CLAUSES:
            yield sentence
            continue
        for clause in _rejoined(line, clauses):
            halves = _split(line, clause, _AND, protected)
            each_dated = all(_has_own_date(line[start:end]) for start, end in halves)
            yield from halves if each_dated else [clause]


def _sentences(line: str, protected: set[int]) -> list[Span]:
    """A date alone, as in "dentist. tomorrow 2pm", belongs to the sentence before it."""
    sentences: list[Span] = []
    for start, end in _split(line, (0, len(line)), _SENTENCE_BREAK, protected):
        if sentences and mentions(text := line[start:end]) and _only_a_date(text):
            start = sentences.pop()[0]
        sentences.append((start, end))
    return sentences


def _split(line: str, span: Span, at: re.Pattern[str], protected: set[int]) -> list[Span]:
    breaks = [each.span() for each in at.finditer(line, *span) if each.start() not in protected]
    edges = [span[0], *(edge for pair in breaks for edge in pair), span[1]]
    return [pair for pair in zip(edges[::2], edges[1::2], strict=True) if pair[0] < pair[1]]


def _rejoined(line: str, clauses: list[Span]) -> list[Span]:
    """A comma also parts the items of a list, and a thing from its date or its reason."""
    joined: list[Span] = []
    for start, end in clauses:
        if joined and _belongs_with(line[slice(*joined[-1])], line[start:end]):
            joined[-1] = (joined[-1][0], end)
        else:
            joined.append((start, end))
    return joined


def _belongs_with(before: str, clause: str) -> bool:
    if _only_a_date(clause) or _only_a_date(before):
        return True
    if _LABEL.match(clause) or (mentions(before) and mentions(clause)):
        return False
    if _ERRAND.match(clause) or _DECISION.match(clause):
        return bool(re.match(r"(?i)(?:if|when|unless)\b", before))
    if mentions(before) and re.match(r"(?i)(?:and|but)\b", clause):
        return False
    listing = _ERRAND.match(before) or _LABEL.match(before)
    item = not mentions(clause) and (len(clause.split()) <= 2 or _AND.search(clause))
    return bool(_CONTINUES.match(clause) or (listing and item and not mentions(before)))


def _only_a_date(text: str) -> bool:
    return not _FILLER.sub("", without_mentions(text))


def _has_own_date(text: str) -> bool:
    return bool(mentions(text)) and not _only_a_date(text)
