"""The chart of who wrote what."""

from __future__ import annotations

from aiohttp import web

from buffer.errors import Refused
from engram.web.chart import chart
from engram.web.page_request import VISIT

_SPANS = {"week": (7, 1), "month": (30, 1), "quarter": (13, 7), "year": (52, 7)}  # periods, days


async def activity(request: web.Request) -> web.Response:
    visit = request[VISIT]
    span, deliberate = visit.query.get("span", "month"), "deliberate" in visit.query
    if span not in _SPANS:
        raise Refused(f"the span must be one of: {', '.join(_SPANS)}")
    periods, days = _SPANS[span]
    found = await visit.call(
        "activity", periods=periods, days=days, deliberate=deliberate, **visit.given("until")
    )
    return await visit.page(
        "activity",
        spans=_SPANS,
        span=span,
        deliberate=deliberate,
        authors=found["authors"],
        since=found["periods"][0]["since"],
        until=found["periods"][-1]["until"],
        chart=chart(found) if found["authors"] else None,
    )


routes = [web.get("/activity", activity)]
