"""Cycles, and what their steps have handed on. They are files, apart from the service's log."""

from __future__ import annotations

import asyncio

from aiohttp import web

from buffer import cycles
from buffer.cycles.cycle_folder import LIVE
from engram.web.page_request import VISIT

_MOST_ROWS = 100


async def every(request: web.Request) -> web.Response:
    visit = request[VISIT]
    found = await asyncio.to_thread(cycles.every, visit.service.home)
    damaged = await asyncio.to_thread(cycles.damaged, visit.service.home)
    found.sort(key=lambda cycle: cycle["state"] != LIVE)
    return await visit.page("cycles", cycles=found, damaged=damaged, most=_MOST_ROWS)


async def one(request: web.Request) -> web.Response:
    visit, named = request[VISIT], request.match_info["id"]
    cycle = await asyncio.to_thread(cycles.show, visit.service.home, named, archived=True)
    return await visit.page("cycle", cycle=cycle, most=_MOST_ROWS)


routes = [web.get("/cycles", every), web.get("/cycles/{id}", one)]
