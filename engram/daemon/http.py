"""The `/v1` HTTP API: each operation at `POST /v1/<name>`, the event stream, and health."""

from __future__ import annotations

import asyncio

from aiohttp import web
from aiohttp.typedefs import Middleware

from buffer.api.request import READ
from buffer.save import MAX_REQUEST_BYTES
from buffer.wire import Json
from engram.net.callers import CALLER
from engram.net.exchange import body_of, errors_as_json, reply
from engram.recall import params as read
from engram.service import registry
from engram.service.core import Service
from engram.service.validation import flags_of
from engram.store import log_format

SERVICE = web.AppKey("service", Service)
_LISTENER_CHECK_SECONDS = 1
_TRUTH = {"true": True, "1": True, "false": False, "0": False}


def make_app(service: Service, *gates: Middleware) -> web.Application:
    """One of `gates` must say who the `CALLER` is."""
    app = web.Application(middlewares=[errors_as_json, *gates], client_max_size=MAX_REQUEST_BYTES)
    app[SERVICE] = service
    app.router.add_get("/healthz", _health)
    app.router.add_get("/v1/events", _events)
    app.router.add_post("/v1/{name}", _operation)
    app.router.add_get("/v1/{name}", _operation)
    return app


async def _operation(request: web.Request) -> web.Response:
    name = request.match_info["name"]
    if request.method == "POST":
        params = await body_of(request)
    elif (kind := registry.ROUTES.get(name)) and kind.access == READ:
        params = _query_params(request, flags_of(kind))
    else:
        raise web.HTTPMethodNotAllowed(request.method, ["POST"])
    return reply(await request[CALLER].ask(request.app[SERVICE], name, params))


def _query_params(request: web.Request, flags: set[str]) -> Json:
    """A name that is given twice has a list."""
    params: Json = {}
    for name in request.query:
        given = request.query.getall(name)
        values = [_TRUTH.get(each.lower(), each) for each in given] if name in flags else given
        params[name] = values if len(values) > 1 else values[0]
    return params


async def _health(request: web.Request) -> web.Response:
    status = await request[CALLER].ask(request.app[SERVICE], "status", {})
    return reply(status, 503 if status["health"] == "failing" else 200)


async def _events(request: web.Request) -> web.StreamResponse:
    """JSON Lines, each with its position as `seq`. It follows the log unless `follow=0`."""
    service, query = request.app[SERVICE], dict(request.query)
    await service.catch_up()
    after = read.whole_number(query, "after", 0, 0, 2**62)
    if "last" in query:
        after = max(service.log.position - read.whole_number(query, "last", 0, 0, 2**62), 0)
    response = web.StreamResponse(headers={"Content-Type": "application/x-ndjson"})
    await response.prepare(request)
    while request.transport and not service.stopping.is_set() and request[CALLER].is_welcome():
        committed = service.committed
        async with service.writer.exclusive():  # so that nothing uncommitted is seen
            page = await service.log.rows(log_format.SELECT_AFTER, after, log_format.PAGE)
        if page:
            page = await request[CALLER].readable(service, page)
            await response.write("".join(f'{{"seq":{s},{line[1:]}\n' for s, line in page).encode())
            after = page[-1][0]
        elif query.get("follow") in ("0", "false"):
            break
        else:
            try:
                await asyncio.wait_for(committed.wait(), _LISTENER_CHECK_SECONDS)
            except TimeoutError:
                continue
    return response
