"""The daemon's status: problems, the spool, the index, scanners, and what features add."""

from __future__ import annotations

from aiohttp import web

from buffer.api.upkeep import Status
from engram.web.page_request import PAGE_REQUEST


async def health(request: web.Request) -> web.Response:
    asking = request[PAGE_REQUEST]
    return await asking.page("health", status=await asking.ask(Status()))


routes = [web.get("/health", health)]
