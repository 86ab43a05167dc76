"""The chart of who wrote what."""

from __future__ import annotations

from aiohttp import web

from buffer.api.browsing import Activity
from buffer.errors import Refused
from engram.web.chart import chart
from engram.web.page_request import ON_PURPOSE, PAGE_REQUEST

_SPANS = {"week": (7, 1), "month": (30, 1), "quarter": (13, 7), "year": (52, 7)}  # periods, days


async def activity(request: web.Request) -> web.Response:
    asking = request[PAGE_REQUEST]
    span, deliberate = asking.query.get("span", "month"), "deliberate" in asking.query
    if span not in _SPANS:
        raise Refused(f"the span must be one of: {', '.join(_SPANS)}")
    periods, days = _SPANS[span]
    until = asking.query.get("until", "")
    found = await asking.ask(
        Activity(periods=periods, days=days, deliberate=deliberate, until=until)
    )
    return await asking.page(
        "activity",
        spans=_SPANS,
        span=span,
        kind=ON_PURPOSE if deliberate else None,
        authors=found["authors"],
        since=found["periods"][0]["since"],
        until=found["periods"][-1]["until"],
        chart=chart(found) if found["authors"] else None,
    )


routes = [web.get("/activity", activity)]
