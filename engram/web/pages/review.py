"""The review queue, one item at a time."""

from __future__ import annotations

from aiohttp import web

from buffer.api.changes import Changes
from buffer.api.review import Review
from engram.web.page_request import PAGE_REQUEST

_FILTERS = ("project", "kind", "agent")
_CHANGES = 5


async def review(request: web.Request) -> web.Response:
    asking = request[PAGE_REQUEST]
    skipped = asking.session.skipped
    queue = await asking.ask(asking.parsed(Review).but(limit=1, offset=0, skipped=skipped))
    previous = max(queue["skipped"], key=skipped.index, default=None)
    filters = asking.typed(*_FILTERS)
    wanted = Changes(project=asking.query.get("project", ""), limit=_CHANGES, glance=True)
    changes = None if filters.keys() - {"project"} else await asking.ask(wanted)
    return await asking.page(
        "review", queue=queue, previous=previous, filters=filters, changes=changes
    )


async def step(request: web.Request) -> web.Response:
    """Skip an item, go back to one, or with neither, start again."""
    asking, form = request[PAGE_REQUEST], await request.post()
    skipped = asking.session.skipped
    if "skip" in form:
        asking.session.skipped = [*skipped, str(form["skip"])]
    else:
        asking.session.skipped = [each for each in skipped if each != form.get("back", each)]
    raise web.HTTPSeeOther(asking.url("review", **asking.typed(*_FILTERS)))


routes = [web.get("/review", review), web.post("/review", step)]
