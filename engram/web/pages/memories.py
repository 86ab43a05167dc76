"""The first page: a search, or without a query, the timeline."""

from __future__ import annotations

from aiohttp import web

from buffer.api.browsing import Complete, SearchForgotten, Timeline
from buffer.api.filters import Filters, Scope
from buffer.api.reading import Answer, Listing, Search
from buffer.api.request import MOST_HITS
from buffer.errors import Refused
from buffer.kinds import DELIBERATE_KINDS, KINDS
from engram.connection import as_meant_here
from engram.service.validation import flags_of
from engram.web.page_request import GLANCE_HEADER, ON_PURPOSE, PAGE_REQUEST

_UP_FRONT = (*Scope.fields, "kind", "agent", "confirmed")  # the rest are under "More filters"
_TIMES = {"since": ("From", "date"), "until": ("To", "date"), "as_of": ("As believed at", "text")}
_OWN = ("q", "before", "after", "more", "forgotten")
_HITS, _PAGE = 20, 50


async def memories(request: web.Request) -> web.Response:
    asking = request[PAGE_REQUEST]
    typed = asked = asking.query.get("q", "")
    forgotten, limit = "forgotten" in asking.query, MOST_HITS if "more" in asking.query else _HITS
    values: dict[str, object] = {
        "kinds": (ON_PURPOSE, *KINDS),
        "filters": asking.typed(*Filters.fields, "forgotten"),
        "more": _more_filters(),
    }
    found: Answer | Listing
    try:
        filters = as_meant_here(asking.parsed(Filters, besides=_OWN), cwd="").params
        if filters.get("kind") == [ON_PURPOSE]:
            filters["kind"] = list(DELIBERATE_KINDS)
        if typed and forgotten:
            search = SearchForgotten(query=asked, limit=limit, glance=True, **filters)
            found = await asking.ask(search)
        elif typed:
            if asking.typing and not typed[-1].isspace():
                asked = (await asking.ask(Complete(text=typed)))["text"]
            found = await asking.ask(Search(query=asked, limit=limit, **filters))
        elif request.headers.get(GLANCE_HEADER) == str(asking.service.log.position):
            return web.Response(status=204)  # nothing has been written since it was drawn
        else:
            place = {name: asking.query.get(name) for name in ("before", "after")}
            page = Timeline(limit=_PAGE, forgotten=forgotten, glance=True, **filters)
            found = await asking.ask(page.but(**place))
    except Refused as refusal:
        return await asking.refusal("memories", refusal, **values)
    values |= {"completed": asked.strip() != typed.strip(), "limit": limit, "most": MOST_HITS}
    return await asking.page("memories", found=found, asked=asked, **values)


def _more_filters() -> dict[str, tuple[str, str]]:
    """The label and the type of input of each, with the dates first."""
    flags = flags_of(Filters)
    return _TIMES | {
        name: (name.replace("_", " ").capitalize(), "checkbox" if name in flags else "text")
        for name in Filters.fields
        if name not in (*_UP_FRONT, *_TIMES)
    }


routes = [web.get("/", memories)]
