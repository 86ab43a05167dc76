"""Cycles, and what their steps have handed on. They are files, apart from the service's log."""

from __future__ import annotations

import asyncio

from aiohttp import web

from buffer import cycles
from buffer.cycles.cycle_folder import LIVE
from buffer.errors import NotFound
from engram.web.page_request import PAGE_REQUEST

_MOST_ROWS = 100


async def every(request: web.Request) -> web.Response:
    asking = request[PAGE_REQUEST]
    found = await asyncio.to_thread(cycles.every, asking.service.home)
    damaged = await asyncio.to_thread(cycles.damaged, asking.service.home)
    found.sort(key=lambda cycle: cycle["state"] != LIVE)
    most = len(found) if "all" in asking.query else _MOST_ROWS
    return await asking.page("cycles", cycles=found, damaged=damaged, most=most)


async def one(request: web.Request) -> web.Response:
    asking, named = request[PAGE_REQUEST], request.match_info["id"]
    cycle = await asyncio.to_thread(cycles.show, asking.service.home, named, archived=True)
    # A write is known by its time, which stays as others come and go.
    entries, only, before = cycle["entries"], asking.query.get("only"), asking.query.get("before")
    if only and not (entries := [each for each in entries if each["at"] == only]):
        raise NotFound("this cycle holds no such write")
    entries = [each for each in entries if not before or each["at"] < before]
    return await asking.page("cycle", cycle=cycle, entries=entries, most=_MOST_ROWS)


routes = [web.get("/cycles", every), web.get("/cycles/{id}", one)]
