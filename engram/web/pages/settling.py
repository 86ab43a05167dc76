"""The target of the buttons that settle a change of mind."""

from __future__ import annotations

from aiohttp import web

from buffer.api.changes import Settle
from buffer.errors import Forbidden
from engram.web.page_request import PAGE_REQUEST


async def settle(request: web.Request) -> web.Response:
    asking, form = request[PAGE_REQUEST], await request.post()
    if not asking.session.person:
        raise Forbidden("this page is read-only, since no person at a terminal asked for it")
    older, newer = (str(form.get(name, "")) for name in ("id", "newer"))
    asking.session.outcome = await asking.ask(Settle(id=older, newer=newer, both="both" in form))
    if "queue" in form:
        raise web.HTTPSeeOther(asking.url("review", **asking.typed(*asking.query)))
    raise web.HTTPSeeOther(asking.url(f"memory/{newer}"))


routes = [web.post("/settle", settle)]
