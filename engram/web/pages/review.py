"""The review queue, one item at a time."""

from __future__ import annotations

from aiohttp import web

from engram.web.page_request import VISIT


async def review(request: web.Request) -> web.Response:
    visit = request[VISIT]
    filters = visit.given("project", "kind", "agent")
    queue = await visit.call("review", limit=1, **visit.given("offset"), **filters)
    offset = int(visit.query.get("offset", 0))
    return await visit.page("review", queue=queue, offset=offset, filters=filters)


routes = [web.get("/review", review)]
