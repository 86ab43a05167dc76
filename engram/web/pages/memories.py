"""The first page: a search, or without a query, the timeline."""

from __future__ import annotations

from aiohttp import web

from buffer.api.browsing import Complete, Timeline
from buffer.api.filters import Filters, Scope
from buffer.api.reading import Answer, Listing, Search
from buffer.errors import Refused
from buffer.kinds import KINDS
from engram.connection import as_meant_here
from engram.service.validation import flags_of
from engram.web.page_request import GLANCE_HEADER, PAGE_REQUEST

_UP_FRONT = (*Scope.fields, "kind", "agent", "confirmed")  # the rest are under "More filters"
_DATES = {"since": "From", "until": "To", "as_of": "As believed on"}
_HITS, _PAGE = 20, 50


async def memories(request: web.Request) -> web.Response:
    asking = request[PAGE_REQUEST]
    typed = asked = asking.query.get("q", "")
    values = {"kinds": KINDS, "filters": asking.typed(*Filters.fields), "more": _more_filters()}
    found: Answer | Listing
    try:
        filters = as_meant_here(asking.parsed(Filters, besides=("q", "before")), cwd="").params
        if typed:
            if not typed[-1].isspace():
                asked = (await asking.ask(Complete(text=typed)))["text"]
            found = await asking.ask(Search(query=asked, limit=_HITS, **filters))
        elif request.headers.get(GLANCE_HEADER) == str(asking.service.log.position):
            return web.Response(status=204)  # nothing has been written since it was drawn
        else:
            before = asking.query.get("before", "")
            found = await asking.ask(Timeline(before=before, limit=_PAGE, glance=True, **filters))
    except Refused as refusal:  # shown under the form, where it can be mended
        response = await asking.page("memories", refusal=str(refusal), **values)
        response.set_status(refusal.http_status)
        return response
    completed = asked.strip() != typed.strip()
    return await asking.page("memories", found=found, asked=asked, completed=completed, **values)


def _more_filters() -> dict[str, tuple[str, str]]:
    """The label and the type of input of each, with the dates first."""
    flags = flags_of(Filters)
    return {name: (label, "date") for name, label in _DATES.items()} | {
        name: (name.replace("_", " ").capitalize(), "checkbox" if name in flags else "text")
        for name in Filters.fields
        if name not in (*_UP_FRONT, *_DATES)
    }


routes = [web.get("/", memories)]
