"""Who recalled what."""

from __future__ import annotations

from aiohttp import web

from buffer.api.audit import Audit
from buffer.errors import Refused
from engram.web.page_request import PAGE_REQUEST

_TRACES = 25


async def audit(request: web.Request) -> web.Response:
    asking = request[PAGE_REQUEST]
    filters = asking.typed("agent", "memory", "since", "until")
    try:
        wanted = asking.parsed(Audit).but(limit=_TRACES + 1)
        if wanted.after:  # with no more than a page to go, that is the first page
            newer = (await asking.ask(wanted))["traces"]
            wanted = wanted.but(after=0, before=newer[0]["position"] if newer[_TRACES:] else 0)
        traces = (await asking.ask(wanted))["traces"]
    except Refused as refusal:
        return await asking.refusal("audit", refusal, filters=filters)
    return await asking.page(
        "audit",
        traces=traces[:_TRACES],
        older=traces[_TRACES - 1]["position"] if traces[_TRACES:] else None,
        newer=wanted.before and (traces[0]["position"] if traces else wanted.before),
        filters=filters,
    )


routes = [web.get("/audit", audit)]
