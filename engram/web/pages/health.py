"""The daemon's status: problems, the spool, the index, scanners, and what features add."""

from __future__ import annotations

from aiohttp import web

from buffer.api.reading import Stats
from buffer.api.upkeep import Status
from buffer.errors import EngramError
from engram.web.page_request import PAGE_REQUEST


async def health(request: web.Request) -> web.Response:
    asking = request[PAGE_REQUEST]
    status = await asking.ask(Status())
    try:
        held = (await asking.ask(Stats()))["by_source"]
    except EngramError:
        if not status["problems"]:  # which would say why the index cannot be read
            raise
        held = None
    return await asking.page("health", status=status, held=held)


routes = [web.get("/health", health)]
