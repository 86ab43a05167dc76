"""The page's server: who gets in, what a browser may do with the answers, and errors."""

from __future__ import annotations

from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Middleware

from buffer.errors import EngramError, Forbidden
from engram.net.exchange import Handler
from engram.net.guard import same_origin
from engram.service.core import Service
from engram.service.worker import describe, logger
from engram.web.page_request import PAGE_REQUEST, PageRequest
from engram.web.pages import (
    activity,
    audit,
    changes,
    conversation,
    cycles,
    health,
    memories,
    memory,
    review,
    settling,
)
from engram.web.rendering import render
from engram.web.sessions import SESSION_SECONDS, Sessions, matches

_COOKIE = "engram"
_SESSIONS = web.AppKey("sessions", Sessions)
_PAGES = (
    memories,
    memory,
    conversation,
    review,
    changes,
    settling,
    audit,
    activity,
    cycles,
    health,
)
_LARGEST_FORM = 2 * 1024 * 1024  # the longest text, percent-encoded
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def make_app(service: Service, sessions: Sessions) -> web.Application:
    gates = [_errors_as_pages, same_origin(), _signed_in(service, sessions)]
    app = web.Application(middlewares=gates, client_max_size=_LARGEST_FORM)
    app[_SESSIONS] = sessions
    app.on_response_prepare.append(_add_headers)
    app.on_cleanup.append(_remove_login_files)
    app.router.add_static("/static", Path(__file__).with_name("static"))
    app.router.add_get("/", _signed_out)
    app.router.add_get("/login/{code}", _log_in, allow_head=False)
    for route in (*(each for page in _PAGES for each in page.routes), web.post("/out", _log_out)):
        app.router.add_route(route.method, "/{session:[0-9a-f]+}" + route.path, route.handler)
    return app


async def _log_in(request: web.Request) -> web.Response:
    if not (session := request.app[_SESSIONS].start(request.match_info["code"])):
        return render("signed_out", 403, cause="This link has been used, or has expired")
    response = web.Response(status=303, headers={"Location": session.root})
    response.set_cookie(
        _COOKIE,
        session.cookie,
        path=session.root,
        max_age=SESSION_SECONDS,
        httponly=True,
        samesite="Lax",  # a strict one is not sent on the way from the login file
    )
    return response


async def _remove_login_files(app: web.Application) -> None:
    app[_SESSIONS].remove_files()


async def _log_out(request: web.Request) -> web.Response:
    request.app[_SESSIONS].end(request[PAGE_REQUEST].session)
    raise web.HTTPSeeOther("/")


async def _signed_out(request: web.Request) -> web.Response:
    return render("signed_out", 403, cause="You are signed out")


def _signed_in(service: Service, sessions: Sessions) -> Middleware:
    @web.middleware
    async def admit(request: web.Request, handler: Handler) -> web.StreamResponse:
        if (path := request.match_info.get("session")) is None:
            return await handler(request)
        if not (session := sessions.find(path, request.cookies.get(_COOKIE, ""))):
            return await _signed_out(request)
        request[PAGE_REQUEST] = PageRequest(service, session, request)
        if request.method == "POST" and not matches(
            str((await request.post()).get("csrf")), session.csrf
        ):
            raise Forbidden("this form did not come from the page; reload it and try again")
        return await handler(request)

    return admit


@web.middleware
async def _errors_as_pages(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except EngramError as error:
        status, cause = error.http_status, str(error)
    except web.HTTPError as error:
        status, cause = error.status, error.reason
    except (web.HTTPException, ConnectionError):  # a redirect, or nobody is left to tell
        raise
    except Exception as error:
        logger.exception("the page failed")
        status, cause = 500, describe(error)
    signed_in = (
        {"session": asking.session, "url": asking.url}
        if (asking := request.get(PAGE_REQUEST))
        else {}
    )
    return render("error", status, cause=cause, **signed_in)


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
    # What is purged must not live on in a browser's cache.
    is_static = request.path.startswith("/static/")
    response.headers["Cache-Control"] = "no-cache" if is_static else "no-store"
