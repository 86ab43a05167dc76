"""Antigravity's transcripts, where it keeps readable ones."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import partial

from buffer.records import Foreign
from scanners import files
from scanners.keys import fingerprint
from scanners.machine import Machine
from scanners.records import (
    Action,
    Cursor,
    Failure,
    Prompt,
    Record,
    Reply,
    Unit,
    each,
    moment,
    text_of,
)
from scanners.tools import action

_NO_RESULTS = ("EPHEMERAL_MESSAGE", "SYSTEM_MESSAGE", "CHECKPOINT", "CONVERSATION_HISTORY")


def units(machine: Machine) -> Iterator[Unit]:
    root = f"{machine.home}/.gemini"
    for logs in files.matching(root, "antigravity*/brain/*/.system_generated/logs"):
        full = f"{logs}/transcript_full.jsonl"
        yield from files.units([full if os.path.exists(full) else f"{logs}/transcript.jsonl"], read)


def read(path: str, cursor: Cursor) -> Iterator[Record]:
    root, in_place, rest = path.rpartition("/brain/")
    thread = rest.partition("/")[0] if in_place else fingerprint(next(files.all_lines(path), ""))
    history = f"{root}/history.jsonl"
    prompts = files.all_lines(history) if in_place and os.path.exists(history) else ()
    ours = (p for p in prompts if isinstance(p, dict) and p.get("conversationId") == thread)
    cwd = next(ours, {}).get("workspace")
    return each(files.new_lines(path, cursor, {}), partial(_records, thread, cwd, []))


def _records(
    thread: str, cwd: str | None, waiting: list[Action], step: Foreign
) -> Iterator[Record]:
    """Results name no call, and come in the order of the calls that are `waiting`."""
    kind, at, content = step["type"], moment(step["created_at"]), text_of(step.get("content"))
    if kind == "USER_INPUT":
        yield Prompt(content, thread, at=at, cwd=cwd)
    elif kind == "PLANNER_RESPONSE":
        yield Reply(content, at)
        waiting.clear()
        for number, call in enumerate(step.get("tool_calls") or ()):
            given = {name: _unquoted(value) for name, value in call["args"].items()}
            waiting.append(action(call["name"], given, f"{step.get('step_index', at)}/{number}"))
            yield waiting[-1]
    else:
        is_result = waiting and kind not in _NO_RESULTS
        answered = waiting.pop(0).id if is_result else None
        if step.get("status") == "ERROR" or "The command failed" in content[:300]:
            _, parted, printed = content.partition("Output:\n")
            yield Failure(printed if parted else content, answered, of_call=bool(answered))


def _unquoted(argument: object) -> object:
    """The short transcript writes each argument as JSON."""
    is_json = isinstance(argument, str) and argument.startswith('"')
    return (is_json and files.parse(str(argument))) or argument
