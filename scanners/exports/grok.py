"""Grok's `prod-grok-backend.json`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from buffer.records import Foreign
from scanners.exports.retries import Message, in_order
from scanners.records import Prompt, Record, Reply, each, moment, text_of


def chat(exported: Foreign) -> Iterator[Record]:
    about = exported["conversation"]
    thread = about.get("conversation_id") or about["id"]

    messages: list[Message] = []

    def note(wrapped: Foreign) -> list[Record]:
        said = wrapped["response"]
        text, at = text_of(said["message"]), _time(said.get("create_time"))
        id_ = said.get("response_id") or said.get("_id")
        record: Record = Reply(text, at)
        if said["sender"].lower() in ("human", "user"):
            record = Prompt(
                text, thread, f"{thread}/{id_ or said['_id']}", at, title=about.get("title")
            )
        messages.append(Message(id_ and str(id_), said.get("parent_response_id"), [record]))
        return []

    yield from each(exported["responses"], note)
    yield from in_order(messages)


def _time(value: Any) -> float | None:
    while isinstance(value, dict):  # {"$date": {"$numberLong": "..."}}
        value = next(iter(value.values()), None)
    return moment(value)
