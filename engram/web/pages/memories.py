"""The first page: a search, or without a query, the timeline."""

from __future__ import annotations

from aiohttp import web

from buffer.errors import Refused
from buffer.observation import KINDS
from engram.web.page_request import GLANCE_HEADER, VISIT

_FILTERS = ("project", "kind", "agent", "tag", "source", "thread", "since", "until", "as_of")
_HITS, _PAGE = 20, 50


async def memories(request: web.Request) -> web.Response:
    visit = request[VISIT]
    filters = visit.given(*_FILTERS) | ({"confirmed": True} if "confirmed" in visit.query else {})
    typed = asked = visit.query.get("q", "")
    values = {"kinds": KINDS, "filters": filters}
    try:
        if typed:
            if not typed[-1].isspace():
                asked = (await visit.call("complete", text=typed))["text"]
            found = await visit.call("search", query=asked, limit=_HITS, **filters)
        elif request.headers.get(GLANCE_HEADER) == str(visit.service.log.position):
            return web.Response(status=204)  # nothing has been written since it was drawn
        else:
            page = visit.given("before") | {"limit": _PAGE, "glance": True}
            found = await visit.call("timeline", **page, **filters)
    except Refused as refusal:  # shown under the form, where it can be mended
        response = await visit.page("memories", refusal=str(refusal), **values)
        response.set_status(refusal.http_status)
        return response
    completed = asked.strip() != typed.strip()
    return await visit.page("memories", found=found, asked=asked, completed=completed, **values)


routes = [web.get("/", memories)]
