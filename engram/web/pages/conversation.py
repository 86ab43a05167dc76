"""A thread as one page, in order, with the passage that was found marked."""

from __future__ import annotations

import re
from typing import NamedTuple

from aiohttp import web

from buffer import exchange
from buffer.api.browsing import Conversation
from buffer.records import Memory
from engram.web.page_request import PAGE_REQUEST
from engram.web.wording import first_match

_SPAN = re.compile(r"(\d{1,9})-(\d{1,9})")


class Said(NamedTuple):
    speaker: str
    before: str
    marked: str
    after: str


async def conversation(request: web.Request) -> web.Response:
    asking = request[PAGE_REQUEST]
    thread = await asking.ask(Conversation(id=request.match_info["id"], glance=True))
    found = next(each for each in thread["hits"] if each["id"] == thread["found"])
    if given := _SPAN.fullmatch(asking.query.get("passage", "")):
        passage = int(given[1]), int(given[2])
    else:
        passage = first_match(found["text"], asking.query.get("q", ""))
    entries = [
        (each, _said(each, *(passage if each is found else (0, 0)))) for each in thread["hits"]
    ]
    return await asking.page("conversation", thread=thread, found=found, entries=entries)


def _said(memory: Memory, start: int, end: int) -> list[Said]:
    """Its turns, each cut where the passage from `start` to `end` lies in it."""
    text = memory["text"]
    turns = exchange.turns(text) if memory["kind"] == "exchange" else [("", 0, len(text))]
    said = []
    for speaker, first, last in turns:
        opens = min(max(start, first), last)
        closes = min(max(end, opens), last)
        said.append(Said(speaker, text[first:opens], text[opens:closes], text[closes:last]))
    return said


routes = [web.get("/conversation/{id}", conversation)]
