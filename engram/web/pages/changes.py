"""The forms' target. Each button names an operation of the service."""

from __future__ import annotations

from aiohttp import web

from buffer.api.erasing import Forget, Restore
from buffer.api.request import Outcome, Request
from buffer.api.review import Amend, Confirm, Feedback, Reject
from buffer.errors import Forbidden, NotFound
from engram.web.page_request import PAGE_REQUEST

_OPERATIONS: dict[str, type[Request[Outcome]]] = {
    kind.route: kind for kind in (Confirm, Reject, Amend, Forget, Restore, Feedback)
}
_FIELDS = ("id", "text", "why", "vote")


async def change(request: web.Request) -> web.Response:
    asking, operation = request[PAGE_REQUEST], request.match_info["operation"]
    if operation not in _OPERATIONS:
        raise NotFound("the page has no such action")
    if not asking.session.person:
        raise Forbidden("this page is read-only, since no person at a terminal asked for it")
    form = await request.post()
    fields = {name: form[name] for name in _FIELDS if name in form}
    answer = await asking.ask(_OPERATIONS[operation]().but(**fields))
    asking.session.outcome = answer
    if "queue" in form:
        raise web.HTTPSeeOther(asking.url("review", **asking.query))
    raise web.HTTPSeeOther(asking.url(f"memory/{answer['id']}"))


routes = [web.post("/do/{operation}", change)]
