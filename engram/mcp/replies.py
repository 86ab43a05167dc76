"""Replies for a model: JSON, so that stored text cannot pass for anything else, and capped."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import orjson

from buffer.api.reading import Shown
from buffer.phrases import MARKS
from buffer.records import Memory

MAX_REPLY_BYTES = 12_000
_LONGEST_HIT = 700
_SHORTEST_HIT = 160
_LEAST_FIELD = 40
_ALWAYS = ("id", "at", "agent", "trust", "kind")
_WHEN_SET = (
    *("project", "key", "tags", "proposals", "relation", "match"),
    *("file_changes", "failures", "exits", *MARKS),
)


def plain(answer: Mapping[str, object]) -> str:
    """For an answer that is short by nature."""
    return orjson.dumps(answer).decode()


def listing(hits: Sequence[Memory], **remarks: object) -> str:
    """As many hits as fit, with their texts cut to share the room."""
    room = min(max(MAX_REPLY_BYTES // (len(hits) or 1) - 200, _SHORTEST_HIT), _LONGEST_HIT)
    shown = [abridged(hit, room) for hit in hits]
    reply = {name: value for name, value in remarks.items() if value} | {"hits": shown}
    while len(encoded := orjson.dumps(reply)) > MAX_REPLY_BYTES and shown:
        shown.pop()
        reply["left_out"] = len(hits) - len(shown)
    return encoded.decode()


def one(memory: Shown, offset: int) -> str:
    """A long text comes in parts; `next_offset` leads to the next."""
    text, room = memory["text"], MAX_REPLY_BYTES
    sides = {"before": memory.get("before"), "after": memory.get("after")}
    neighbours = {
        side: [abridged(each, _SHORTEST_HIT) for each in memories]
        for side, memories in sides.items()
        if memories is not None
    }
    while True:
        reply = abridged(memory, room // 4) | neighbours | {"text": text[offset : offset + room]}
        if offset + room < len(text):
            reply["next_offset"] = offset + room
        if len(encoded := orjson.dumps(reply)) <= MAX_REPLY_BYTES or room < _SHORTEST_HIT:
            return encoded.decode()
        room = room * 3 // 4


def abridged(memory: Memory, room: int) -> dict[str, object]:
    """A field keeps its type, however it is cut."""
    fields = {name: _cut(memory.get(name), 100) for name in _ALWAYS}
    fields |= {name: _cut(memory.get(name), 200) for name in _WHEN_SET if memory.get(name)}
    if (count := memory.get("count", 1)) != 1:
        fields["count"] = count
    if memory["state"] != "current":
        fields["state"] = memory["state"]
    fields["text"] = _cut(memory["text"], room)
    return fields | ({"data": _cut(memory["data"], room)} if memory["data"] else {})


def _cut(value: object, room: int) -> object:
    """To about `room` characters. A list loses its last items, and an object's fields share."""
    if isinstance(value, str):
        return value if len(value) <= room else f"{value[:room]}…"
    if not isinstance(value, list | dict) or _size(value) <= room:
        return value
    if isinstance(value, list):
        items: list[object] = []
        for item in value:
            items.append(_cut(item, room))
            if _size(items) > room:
                return items[:-1] or items
        return items
    fields: dict[str, object] = {}
    for name in sorted(value, key=lambda name: _size(value[name])):
        if (left := room - _size(fields) - len(name)) > 0:
            fields[name] = _cut(value[name], max(left // (len(value) - len(fields)), _LEAST_FIELD))
    return {name: fields[name] for name in value if name in fields}


def _size(value: object) -> int:
    return len(orjson.dumps(value).decode())
