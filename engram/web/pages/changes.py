"""The forms' target. Each button names an operation of the service."""

from __future__ import annotations

from aiohttp import web

from buffer.errors import Forbidden, NotFound
from engram.web.page_request import VISIT

_OPERATIONS = ("confirm", "reject", "amend", "forget", "restore", "feedback")
_FIELDS = ("id", "text", "why", "vote")


async def change(request: web.Request) -> web.Response:
    visit, operation = request[VISIT], request.match_info["operation"]
    if operation not in _OPERATIONS:
        raise NotFound("the page has no such action")
    if not visit.session.person:
        raise Forbidden("this page is read-only, since no person at a terminal asked for it")
    form = await request.post()
    answer = await visit.call(operation, **{name: form[name] for name in _FIELDS if name in form})
    visit.session.outcome = answer
    if "queue" in form:
        raise web.HTTPSeeOther(visit.url("review", **visit.query))
    raise web.HTTPSeeOther(visit.url(f"memory/{answer['id']}"))


routes = [web.post("/do/{operation}", change)]
