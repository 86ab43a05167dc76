"""The `/v1` HTTP API: each operation at `POST /v1/<name>`, the event stream, and health."""

from __future__ import annotations

import asyncio

from aiohttp import web
from aiohttp.typedefs import Middleware

from buffer.api.events import Events
from buffer.api.request import READ
from buffer.api.upkeep import Status
from buffer.save import MAX_REQUEST_BYTES
from engram.daemon import openapi
from engram.net.callers import CALLER
from engram.net.exchange import body_of, errors_as_json, reply
from engram.net.query_string import params_of
from engram.service import registry
from engram.service.core import Service
from engram.service.validation import validated
from engram.store import log_format

SERVICE = web.AppKey("service", Service)
_LISTENER_CHECK_SECONDS = 1


def make_app(service: Service, *gates: Middleware) -> web.Application:
    """One of `gates` must say who the `CALLER` is."""
    app = web.Application(middlewares=[errors_as_json, *gates], client_max_size=MAX_REQUEST_BYTES)
    app[SERVICE] = service
    app.router.add_get("/healthz", _health)
    app.router.add_get("/v1/events", _events)
    app.router.add_get("/v1/openapi.json", _openapi)
    app.router.add_post("/v1/{name}", _operation)
    app.router.add_get("/v1/{name}", _operation)
    return app


async def _operation(request: web.Request) -> web.Response:
    name = request.match_info["name"]
    if request.method == "POST":
        params = await body_of(request)
    elif (kind := registry.ROUTES.get(name)) and kind.access == READ:
        params = params_of(kind, request.query.items())
    else:
        raise web.HTTPMethodNotAllowed(request.method, ["POST"])
    return reply(await request[CALLER].call(request.app[SERVICE], name, params))


async def _openapi(request: web.Request) -> web.Response:
    body = await asyncio.to_thread(openapi.document)
    return web.Response(body=body, content_type="application/json")


async def _health(request: web.Request) -> web.Response:
    status = await request[CALLER].ask(request.app[SERVICE], Status())
    return reply(status, 503 if status["health"] == "failing" else 200)


async def _events(request: web.Request) -> web.StreamResponse:
    service = request.app[SERVICE]
    wanted = validated(Events, params_of(Events, request.query.items()))
    await service.catch_up()
    after = wanted.after if wanted.last is None else max(service.log.position - wanted.last, 0)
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
        elif not wanted.follow:
            break
        else:
            try:
                await asyncio.wait_for(committed.wait(), _LISTENER_CHECK_SECONDS)
            except TimeoutError:
                continue
    return response
