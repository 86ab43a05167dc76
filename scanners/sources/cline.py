"""Cline's sessions, and the tasks of its older versions."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from buffer.records import Foreign
from scanners import files, stores
from scanners.calls import Calls
from scanners.machine import Machine
from scanners.records import (
    SUBAGENT,
    Cursor,
    Prompt,
    Record,
    Reply,
    Unit,
    each,
    moment,
    text_of,
)
from scanners.sources import cline_tasks

_TYPED = re.compile(r"<(user_input|user_command|task)\b[^<>]*>(.*)</\1>", re.DOTALL)
_NOTICE = re.compile(r"<mode_notice>[^<]*</mode_notice>")
_ATTACHED = re.compile(r'<file_content path="([^"\n]+)">')


def units(machine: Machine) -> Iterator[Unit]:
    data = machine.folder("CLINE_DATA_DIR", f"{machine.folder('CLINE_DIR', '.cline')}/data")
    yield from files.units(files.matching(f"{data}/sessions", "*/*.messages.json"), read)
    yield from cline_tasks.units_in(data)
    yield from cline_tasks.units(machine, "cline")


def read(path: str, cursor: Cursor) -> Iterator[Record]:
    cwd = files.side_file(f"{path.removesuffix('.messages.json')}.json").get("cwd")
    return stores.in_file(path, cursor, partial(_session, cwd))


def _session(cwd: str | None, session: Foreign) -> Iterator[Record]:
    if session.get("agent", "lead") != "lead":
        return iter([SUBAGENT])
    return each(session["messages"], partial(_records, Calls(), session["sessionId"], cwd))


def _records(calls: Calls, thread: str, cwd: str | None, message: Foreign) -> Iterator[Record]:
    text, at = text_of(message["content"]), moment(message.get("ts"))
    blocks = message["content"] if isinstance(message["content"], list) else []
    if message["role"] == "assistant":
        yield Reply(text, at)
    for block in blocks:
        if block["type"] == "tool_use":
            yield from _made(calls, block["id"], block["name"], block.get("input"))
        elif block["type"] == "tool_result":
            yield from _ended(calls, block["tool_use_id"], block["content"], block.get("is_error"))
    if message["role"] == "user" and text:
        attached = _ATTACHED.findall(text)
        attached += [block["path"] for block in blocks if block["type"] == "file"]
        text = _NOTICE.sub("", _ATTACHED.split(text)[0])
        text = typed[2] if (typed := _TYPED.search(text)) else text
        id_ = f"{thread}/{message['id']}" if message.get("id") else None
        prompt = Prompt(text, thread, id_, at, cwd, attached=attached)
        prompt.simulated = not typed and bool((message.get("metadata") or {}).get("kind"))
        yield prompt


def _made(calls: Calls, call: str, name: str, arguments: Any) -> Iterator[Record]:
    """One call may run several commands, each with a result of its own."""
    commands = arguments.get("commands") if isinstance(arguments, dict) else None
    if not isinstance(commands, list):
        yield calls.made(name, arguments, call)
        return
    for number, one in enumerate(commands):
        line = [one["command"], *one.get("args", ())] if isinstance(one, dict) else one
        yield calls.made(name, {"command": line}, f"{call}/{number}" if number else call)


def _ended(calls: Calls, call: str, content: Any, failed: object) -> Iterator[Record]:
    given = files.parse(content) if isinstance(content, str) else content
    results = given if isinstance(given, list) else [given]
    if not all(isinstance(result, dict) and "success" in result for result in results):
        error = given.get("error") if isinstance(given, dict) else None
        yield calls.ended(call, text_of(error or content), failed=failed)
        return
    for number, result in enumerate(results):
        own = f"{call}/{number}" if calls.knows(f"{call}/{number}") else call
        output = text_of([result.get("result"), result.get("error")])
        yield calls.ended(own, output, failed=not result["success"])
