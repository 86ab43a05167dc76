"""The timeline, a conversation, a half-typed word, the filters' choices and the activity."""

from __future__ import annotations

import re
from collections import Counter
from datetime import date, datetime, time, timedelta
from itertools import pairwise

from buffer.api.browsing import (
    Activity,
    Chart,
    Choices,
    Complete,
    Completed,
    Conversation,
    Outline,
    Page,
    Repeated,
    Repeats,
    SearchForgotten,
    Thread,
    Timeline,
)
from buffer.api.filters import Filters
from buffer.api.reading import Answer
from buffer.dates.moments import moment_of
from buffer.errors import Forbidden, NotFound, Refused
from buffer.records import Memory
from engram.recall import listing
from engram.recall.activity import authors, counts_between
from engram.recall.file_changes import mark_changed_files
from engram.recall.lookups import position_of, repeats, texts_holding
from engram.recall.newer import marked
from engram.recall.reader import Reader
from engram.recall.selection import Selection
from engram.recall.waiting import count_waiting
from engram.service.registry import query
from engram.service.target import find_target, shown
from engram.store.lineage import FORGOTTEN, REJECTED

# Letters only: finishing a number or an identifier would answer another question.
_LAST_WORD = re.compile(r"(?<!\S)[^\W\d_]{3,40}\Z")
_SAMPLE = 20
_EACH_WAY = 100
_CURSOR = re.compile(r"(-?\d{1,12}(?:\.\d+)?(?:e-\d\d)?)_(\d{1,18})")


@query(Timeline)
def timeline(reader: Reader, request: Timeline) -> Page:
    filters = _hidden(reader, request) if request.forgotten else Selection(request, reader.projects)
    limit, start = request.limit, _cursor(request.before) if request.before else listing.END
    if request.after:  # with no more than a page to go, that is the first page
        newer = listing.oldest(reader.db, filters, limit + 1, _cursor(request.after))
        if beyond := list(reader.memories(newer[limit:]).values()):
            start = _place(reader, beyond[0])
    hits = reader.newest(filters, limit + 1, start)
    top = _place(reader, hits[0]) if hits else start
    page = marked(reader, hits[:limit], filters)
    mark_changed_files(page, request, reader)
    return {
        "hits": page,
        "older": _spelled(_place(reader, hits[limit - 1])) if hits[limit:] else None,
        "newer": None if start == listing.END else _spelled(top),
        "notices": filters.notices,
    }


@query(SearchForgotten)
def search_forgotten(reader: Reader, request: SearchForgotten) -> Answer:
    filters = _hidden(reader, request)
    found = reader.searcher.search(request.query, filters, request.limit)
    notices = filters.notices + found.notices
    return {"verdict": found.verdict, "advice": "", "hits": found.hits, "notices": notices}


def _hidden(reader: Reader, request: Timeline | SearchForgotten) -> Selection:
    if not request.caller.person:
        raise Forbidden("only a person can look through what was forgotten")
    if request.as_of:
        raise Refused("what was forgotten was believed at no time; drop one of these two filters")
    filters = Selection(request, reader.projects)
    filters.conditions = [each for each in filters.conditions if each[0] != "state"]
    filters.conditions.append(("state", "in", [FORGOTTEN, REJECTED]))
    filters.of_the_past = True
    return filters


def _place(reader: Reader, memory: Memory) -> listing.Cursor:
    if not (position := position_of(reader, memory["id"])):
        raise NotFound(f"memory {memory['id'][:8]} is not indexed yet")
    return position.at, position.seq


def _spelled(cursor: listing.Cursor) -> str:
    return f"{cursor[0]!r}_{cursor[1]}"


def _cursor(spelled: str) -> listing.Cursor:
    """A position, which outlasts the memory that lay there."""
    if not (match := _CURSOR.fullmatch(spelled)):
        raise Refused(f"{spelled[:60]!r} is not a place in the timeline")
    return float(match[1]), int(match[2])


@query(Conversation)
def conversation(reader: Reader, request: Conversation) -> Thread:
    memory = shown(find_target(reader, request).version(), reader.projects)
    if memory["state"] == FORGOTTEN:
        raise NotFound(f"memory {memory['id'][:8]} was forgotten")
    if not memory["thread"]:
        raise NotFound(f"memory {memory['id'][:8]} is not part of a conversation")
    filters = Selection(Filters(thread=[memory["thread"]]), reader.projects)
    place = _place(reader, memory)
    before, after = (
        list(reader.memories(side(reader.db, filters, _EACH_WAY + 1, place)).values())
        for side in (listing.newest, listing.oldest)
    )
    return {
        "hits": [*reversed(before[:_EACH_WAY]), memory, *after[:_EACH_WAY]],
        "found": memory["id"],
        "earlier": len(before) > _EACH_WAY,
        "later": len(after) > _EACH_WAY,
    }


@query(Repeats)
def count_repeats(reader: Reader, request: Repeats) -> Repeated:
    version = find_target(reader, request).named
    found = repeats(reader, version.id, version.state)
    return {
        "count": sum(count for _, count, _ in found),
        "projects": list(dict.fromkeys(reader.projects.name_of(ref) for ref, _, _ in found)),
        "through": max((last for _, _, last in found), default=0),
    }


@query(Complete)
def complete(reader: Reader, request: Complete) -> Completed:
    last = _LAST_WORD.search(request.text)
    if not last or texts_holding(reader, f'"{last[0]}"', 1):
        return {"text": request.text}
    longer = re.compile(rf"\b{last[0]}([^\W\d_]+)", re.IGNORECASE)
    endings = Counter(longer.findall(" ".join(texts_holding(reader, f'"{last[0]}"*', _SAMPLE))))
    return {"text": request.text + max(endings, key=endings.__getitem__, default="")}


@query(Outline)
def outline(reader: Reader, request: Outline) -> Choices:
    projects = reader.projects.all()
    names = [project.name.casefold() for project in projects]
    return {
        # A name that two projects share would be refused as a filter, so those go by their refs.
        "projects": [
            project.name if names.count(project.name.casefold()) == 1 else project.ref
            for project in projects
        ],
        "authors": authors(reader),
        "waiting": count_waiting(reader),
    }


@query(Activity)
def activity(reader: Reader, request: Activity) -> Chart:
    last = date.fromtimestamp(moment_of(request.until or "now", end_of_day=True))
    starts = [last + timedelta(1 - request.days * back) for back in range(request.periods, -1, -1)]
    edges = [datetime.combine(day, time.min).timestamp() for day in starts]
    counts = counts_between(reader, edges, deliberate=request.deliberate)
    busiest = sorted(counts.items(), key=lambda pair: -sum(pair[1]))
    return {
        "periods": [
            {"since": str(start), "until": str(following - timedelta(1))}
            for start, following in pairwise(starts)
        ],
        "authors": [{"agent": agent, "counts": each} for agent, each in busiest if any(each)],
    }
