"""The daemon's status: problems, the spool, the index, scanners, and what features add."""

from __future__ import annotations

from aiohttp import web

from engram.web.page_request import VISIT


async def health(request: web.Request) -> web.Response:
    visit = request[VISIT]
    return await visit.page("health", status=await visit.call("status"))


routes = [web.get("/health", health)]
