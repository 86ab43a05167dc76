"""Gemini's activity in Google Takeout, as JSON or HTML: one record a turn, with no ids."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator
from datetime import datetime, tzinfo
from typing import IO

from buffer.dates.moments import moment_of
from buffer.errors import Refused
from buffer.records import Foreign
from scanners.documents import html
from scanners.records import END_OF_CHAT, Prompt, Record, Reply, Skip, each, moment

PAGE_HEAD = 512 << 10  # a page opens with a long style sheet
_LONGEST_CELL = 16 << 20
_PROMPTED = "Prompted"
_CELL = b'<div class="outer-cell'
_NAME = re.compile(rb'(?:"header"\s*:\s*"|mdl-typography--title">)[^"<]{0,60}Gemini')
_CONTENT = re.compile(r'<div class="content-cell[^<>]*>(.*?)(?=<div class="content-cell|\Z)', re.S)
_DATED = re.compile(
    r"<br/?>\s*([^<>]{6,40}?\d{1,2}:\d\d:\d\d(?:\s[AP]M)?)\s?(\w*)([+-]\d\d:\d\d)?\s*(?:<br/?>|</div>)"
)


def is_named_in(head: bytes) -> bool:
    """Takeout has a file of this shape for each of Google's products."""
    return _NAME.search(head) is not None


def is_page(head: bytes) -> bool:
    return (
        head.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"<") and _CELL in head and is_named_in(head)
    )


def activity(record: Foreign) -> Iterator[Record]:
    reply = "".join(item["html"] for item in record.get("safeHtmlItem", ()))
    return _turn(record["title"], reply, moment(record["time"]))


def page(file: IO[bytes]) -> Iterator[Record]:
    rest = b""
    while piece := file.read(1 << 20):
        *cells, rest = (rest + piece).split(_CELL)
        yield from each(cells, _cell)
        if len(rest) > _LONGEST_CELL:
            raise Refused(f"one of its turns is over the limit of {_LONGEST_CELL >> 20} MiB")
    yield from each([rest], _cell)


def _cell(cell: bytes) -> Iterator[Record]:
    if content := _CONTENT.search(cell.decode(errors="replace")):
        title, written, zone, offset, reply = _DATED.split(content[1], maxsplit=1)
        # A zone's name is ambiguous. Takeout uses the account's, which is mostly the local one.
        stated = datetime.strptime(offset or "Z", "%z").tzinfo if zone in ("UTC", "GMT") else None
        yield from _turn(html.as_text(title), reply, _time(written, stated))
        yield END_OF_CHAT


def _time(written: str, zone: tzinfo | None) -> float | None:
    try:
        return moment_of(" ".join(written.split()), end_of_day=False, zone=zone)
    except Refused:  # a month's name in another language
        return None


def _turn(title: str, reply: str, at: float | None) -> Iterator[Record]:
    """The title's first word is translated, so in other languages the reply marks a prompt."""
    answer = html.as_markdown(reply)
    if not (title.startswith(_PROMPTED) or answer):
        yield Skip("not a prompt")
        return
    day = time.strftime("%Y-%m-%d", time.gmtime(at)) if at else "undated"
    yield Prompt(title.removeprefix(_PROMPTED), f"gemini-{day}", at=at, origin=str(int(at or 0)))
    yield Reply(answer, at)
