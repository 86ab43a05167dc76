"""The review queue, one item at a time."""

from __future__ import annotations

from aiohttp import web

from buffer.api.review import Review
from engram.web.page_request import PAGE_REQUEST


async def review(request: web.Request) -> web.Response:
    asking = request[PAGE_REQUEST]
    filters = asking.typed("project", "kind", "agent")
    wanted = asking.parsed(Review)
    queue = await asking.ask(wanted.but(limit=1))
    return await asking.page("review", queue=queue, offset=wanted.offset, filters=filters)


routes = [web.get("/review", review)]
