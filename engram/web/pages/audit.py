"""Who recalled what."""

from __future__ import annotations

from aiohttp import web

from buffer.api.audit import Audit
from engram.web.page_request import PAGE_REQUEST

_TRACES = 25


async def audit(request: web.Request) -> web.Response:
    asking = request[PAGE_REQUEST]
    filters = asking.typed("agent", "memory", "since")
    found = await asking.ask(asking.parsed(Audit).but(limit=_TRACES + 1))
    traces, older = found["traces"][:_TRACES], found["traces"][_TRACES:]
    return await asking.page("audit", traces=traces, older=older, filters=filters)


routes = [web.get("/audit", audit)]
