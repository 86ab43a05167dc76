"""Who recalled what."""

from __future__ import annotations

from aiohttp import web

from engram.web.page_request import VISIT

_TRACES = 25


async def audit(request: web.Request) -> web.Response:
    visit = request[VISIT]
    filters = visit.given("agent", "memory", "since")
    found = await visit.call("audit", limit=_TRACES + 1, **visit.given("until"), **filters)
    traces, older = found["traces"][:_TRACES], found["traces"][_TRACES:]
    return await visit.page("audit", traces=traces, older=older, filters=filters)


routes = [web.get("/audit", audit)]
