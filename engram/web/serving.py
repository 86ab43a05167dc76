"""Opening and closing the web page. Its port is open only while someone may still come to it."""

from __future__ import annotations

import asyncio

from buffer.api.page import Closed, ClosePage, Link, OpenPage
from engram.net import listeners
from engram.service.core import Service
from engram.service.registry import job, operation
from engram.web import login_file
from engram.web.sessions import LINK_SECONDS, Sessions

_listening: set[str] = set()
_sessions = Sessions()
_changing = asyncio.Lock()


@operation(OpenPage)
async def ui(service: Service, request: OpenPage) -> Link:
    from engram.web.app import make_app

    async with _changing:
        ports = filter(None, map(listeners.port_of, _listening))
        if not (port := next((each for each in ports if request.port in (0, each)), None)):
            name = f"page:{request.port}"  # beside any other port, where a browser may be at work
            port = await listeners.listen(name, make_app(service, _sessions), port=request.port)
            _listening.add(name)
        code = _sessions.invite(person=request.caller.person, asker=request.caller.agent)
    url = f"http://{listeners.LOOPBACK}:{port}/login/{code}"
    link: Link = {"url": url, "read_only": not request.caller.person, "expires_in": LINK_SECONDS}
    if request.caller.person and request.file:
        link["file"] = await asyncio.to_thread(login_file.write, service.home, url)
        _sessions.keep_file(code, link["file"])
        asyncio.get_running_loop().call_later(LINK_SECONDS, _sessions.remove_file, code)
    return link


@operation(ClosePage)
async def close(service: Service, request: ClosePage) -> Closed:
    _sessions.end_all()
    await close_if_unused(service)
    return {"status": "closed"}


@job("page", every_seconds=600)
async def close_if_unused(service: Service) -> None:
    await asyncio.to_thread(login_file.remove_older, service.home, LINK_SECONDS)
    async with _changing:
        while _listening and not _sessions.in_use():
            await listeners.close(_listening.pop())
