"""MCP over Streamable HTTP, inside the daemon and on the port of its REST API.

It keeps no sessions: the token says who is asking, and another machine's roots are of no use.
"""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator

from aiohttp import web
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.types import Message

from buffer.api.request import Request
from buffer.api.writing import Observe
from buffer.errors import Unavailable
from buffer.records import Foreign, Saved
from engram.mcp.call import A, Call
from engram.mcp.server import Context, make_server
from engram.net.callers import CALLER, HttpCaller
from engram.service.core import Service


class RemoteCall(Call):
    def __init__(self, service: Service, caller: HttpCaller) -> None:
        self._service, self._caller = service, caller
        self._loop = asyncio.get_running_loop()

    def ask(self, request: Request[A], timeout: float = 60) -> A:
        handling = self._caller.ask(self._service, request)
        try:
            return asyncio.run_coroutine_threadsafe(handling, self._loop).result(timeout)
        except TimeoutError as error:
            raise Unavailable(f"the daemon did not answer within {timeout:g} s") from error

    def save(self, fields: Foreign) -> Saved:
        return self.ask(Observe().but(**fields, source="mcp"))


def add_mcp(app: web.Application, service: Service) -> None:
    async def caller(ctx: Context, params: object) -> Call:
        assert ctx.request is not None
        return RemoteCall(service, ctx.request.scope["caller"])

    manager = StreamableHTTPSessionManager(make_server(caller), json_response=True, stateless=True)

    async def running(app: web.Application) -> AsyncIterator[None]:
        # In a task of its own, since anyio must enter and leave it in the same one.
        started, stop = asyncio.Event(), asyncio.Event()

        async def run() -> None:
            async with manager.run():
                started.set()
                await stop.wait()

        task = asyncio.create_task(run())
        await started.wait()
        yield
        stop.set()
        await task

    async def handle(request: web.Request) -> web.Response:
        return await _through_asgi(manager, request)

    app.cleanup_ctx.append(running)
    app.router.add_post("/mcp", handle)


async def _through_asgi(
    manager: StreamableHTTPSessionManager, request: web.Request
) -> web.Response:
    """The SDK speaks ASGI. Every reply is one JSON body, so nothing has to stream."""
    incoming = asyncio.Queue[Message]()
    incoming.put_nowait({"type": "http.request", "body": await request.read()})
    response, body = web.Response(), bytearray()

    async def send(message: Message) -> None:
        if message["type"] == "http.response.start":
            response.set_status(message["status"])
            response.headers.update(
                {name.decode(): each.decode() for name, each in message["headers"]}
            )
        body.extend(message.get("body", b""))

    scope = {
        "type": "http",
        "method": request.method,
        "path": request.path,
        "query_string": b"",
        "headers": [(name.lower(), value) for name, value in request.raw_headers],
        "caller": request[CALLER],
    }
    await manager.handle_request(scope, incoming.get, send)
    response.body = bytes(body)
    return response
