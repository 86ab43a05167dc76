"""Search, and the advice that goes with its verdict."""

from __future__ import annotations

from buffer.errors import Refused
from buffer.observation import utf8_size
from buffer.wire import Json
from engram.recall import params as read
from engram.recall.filters import Filters
from engram.recall.library import Library
from engram.service.registry import Request, query

MAX_QUERY_BYTES = 8 * 1024
_ADVICE = {
    "strong": "The top hits are about this question. Use them, minding their trust and date.",
    "weak": "These hits are only loosely related. Check that one answers the question before you "
    "rely on it, or search again in other words.",
    "none": "Nothing stored answers this. Say that you do not know, or find out another way; "
    "any hits below are merely the nearest.",
}
NOTHING_FOUND = {"verdict": "none", "advice": _ADVICE["none"]}


@query("search")
def search(library: Library, request: Request) -> Json:
    params = request.params
    question = read.text(params, "query") or ""
    if utf8_size(question, "the query") > MAX_QUERY_BYTES:
        raise Refused(f"the query is over the limit of {MAX_QUERY_BYTES // 1024} KiB")
    filters, limit = Filters(params, library.projects), read.limit(params)
    if not question:
        return {"verdict": "none", "advice": "The query is empty; ask something.", "hits": []}
    found = library.searcher.search(question, filters, limit, explain=read.flag(params, "explain"))
    notices = [*filter(None, [filters.notice]), *found["notices"]]
    if "elsewhere" in found:
        names = ", ".join(name or "(no project)" for name in found["elsewhere"])
        notices.append(f"Other projects have matches: {names}. Search all projects to see them.")
    advice = _ADVICE[found["verdict"]]
    return {"verdict": found["verdict"], "advice": advice, **found, "notices": notices}
