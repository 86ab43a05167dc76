"""The timeline, a half-typed word, the filters' choices and the chart of activity."""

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
    Outline,
    Page,
    Timeline,
)
from buffer.dates.moments import moment_of
from buffer.errors import NotFound
from engram.recall import listing
from engram.recall.activity import authors, counts_between
from engram.recall.lookups import position_of, texts_holding
from engram.recall.reader import Reader
from engram.recall.selection import Selection
from engram.recall.waiting import count_waiting
from engram.service.registry import query

# Letters only: finishing a number or an identifier would answer another question.
_LAST_WORD = re.compile(r"(?<!\S)[^\W\d_]{3,40}\Z")
_SAMPLE = 20


@query(Timeline)
def timeline(reader: Reader, request: Timeline) -> Page:
    filters, limit, start = Selection(request, reader.projects), request.limit, listing.END
    if request.before:
        if not (position := position_of(reader, request.before)):
            raise NotFound("the memory that this page starts from is gone")
        start = position.at, position.seq
    hits = reader.newest(filters, limit + 1, start)
    older = hits[limit - 1]["id"] if len(hits) > limit else None
    return {"hits": hits[:limit], "older": older, "notices": filters.notices}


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
