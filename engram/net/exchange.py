"""JSON requests, replies and errors."""

from __future__ import annotations

from collections.abc import Awaitable, Callable

import orjson
from aiohttp import web

from buffer.errors import EngramError, Refused
from buffer.records import Foreign
from buffer.typed import TypedDict
from engram.service.worker import describe, logger

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


class Failure(TypedDict):
    error: str


async def body_of(request: web.Request) -> Foreign:
    try:
        params = orjson.loads(await request.read() or b"{}")
    except orjson.JSONDecodeError as error:
        raise Refused(f"the body is not valid JSON: {error}") from error
    if not isinstance(params, dict):
        raise Refused("the body must be a JSON object")
    return params


def reply(answer: object, status: int = 200) -> web.Response:
    return web.Response(body=orjson.dumps(answer), status=status, content_type="application/json")


def failure(cause: str, status: int) -> web.Response:
    return reply(Failure(error=cause.encode(errors="replace").decode()), status)


@web.middleware
async def errors_as_json(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except EngramError as error:
        return failure(str(error), error.http_status)
    except web.HTTPError as error:
        return failure(error.text or error.reason, error.status)
    except web.HTTPException:  # a redirect
        raise
    except ConnectionError:
        return web.Response(status=499)  # nobody is left to read it
    except Exception as error:
        logger.exception("%s failed", request.path)
        return failure(describe(error), 500)
