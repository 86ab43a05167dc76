"""Grok's `prod-grok-backend.json`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from buffer.records import Foreign
from scanners.records import Prompt, Record, Reply, each, moment, text_of


def chat(exported: Foreign) -> Iterator[Record]:
    about = exported["conversation"]
    thread = about.get("conversation_id") or about["id"]

    def records(wrapped: Foreign) -> Iterator[Record]:
        said = wrapped["response"]
        text, at = text_of(said["message"]), _time(said.get("create_time"))
        if said["sender"].lower() in ("human", "user"):
            name = f"{thread}/{said.get('response_id') or said['_id']}"
            yield Prompt(text, thread, name, at, title=about.get("title"))
        else:
            yield Reply(text, at)

    return each(exported["responses"], records)


def _time(value: Any) -> float | None:
    while isinstance(value, dict):  # {"$date": {"$numberLong": "..."}}
        value = next(iter(value.values()), None)
    return moment(value)
