"""Chats exported from web assistants, told apart by their shape and read as a stream."""

from __future__ import annotations

import codecs
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import IO, Any

from buffer.errors import Refused
from buffer.records import Foreign
from scanners.exports import chatgpt, claude_ai, gemini, grok
from scanners.records import END_OF_CHAT, Record, each

Chat = Callable[[Foreign], Iterator[Record]]

_FIRST_EVENTS = 100_000  # of a parser, within which a file must show its shape
# A field that only this export has: its agent, where its chats are, and their reader.
_SHAPES: dict[str, tuple[str, str, Chat]] = {
    "item.mapping": ("chatgpt", "item", chatgpt.chat),
    "item.chat_messages": ("claude-ai", "item", claude_ai.chat),
    "item.header": ("gemini", "item", gemini.activity),
    "conversations.item.responses": ("grok", "conversations.item", grok.chat),
}
_SURROGATES = re.compile(rb"\\(?:\\|ud[89ab]..\\ud[c-f]..|(ud[89a-f]..))", re.IGNORECASE)


class _WholeCharacters:
    """JavaScript writes half an emoji where it cuts a string, at which the parser would stop."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def read(self, size: int) -> bytes:
        pieces = [self._file.read(size)]
        while b"\\" in pieces[-1][-12:]:  # it may end inside an escape
            pieces.append(self._file.read(256))
        return _SURROGATES.sub(lambda found: b"?" if found[1] else found[0], b"".join(pieces))


def recognised(file: IO[bytes]) -> tuple[str, Iterator[Record]] | None:
    """The agent whose export this is, and its records."""
    import ijson

    head = file.read(gemini.PAGE_HEAD)
    start = len(codecs.BOM_UTF8) if head.startswith(codecs.BOM_UTF8) else 0
    file.seek(start)
    if gemini.is_page(head):
        return "gemini", gemini.page(file)
    try:
        events = ijson.parse(_WholeCharacters(file), buf_size=1024)
        fields = (prefix for prefix, _, _ in islice(events, _FIRST_EVENTS))
        shape = next((_SHAPES[field] for field in fields if field in _SHAPES), None)
    except (ijson.JSONError, UnicodeDecodeError):
        return None
    if not shape or (shape[0] == "gemini" and not gemini.is_named_in(head)):
        return None
    agent, place, chat = shape
    file.seek(start)
    return agent, _records(_items(file, place), chat)


def _items(file: IO[bytes], place: str) -> Iterator[Any]:
    import ijson

    try:
        yield from ijson.items(_WholeCharacters(file), place)
    except (ijson.JSONError, UnicodeDecodeError) as error:
        cause = str(error).partition("\n")[0]  # the rest quotes the file
        raise Refused(f"the export is damaged or cut short ({cause})") from error


def _records(chats: Iterator[Any], chat: Chat) -> Iterator[Record]:
    for one in chats:
        yield from each([one], chat)
        yield END_OF_CHAT
