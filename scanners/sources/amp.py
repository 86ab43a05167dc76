"""Amp's threads, where it keeps them on this machine, and as it exports them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from buffer.records import Foreign
from scanners import files, stores
from scanners.calls import Calls, refused
from scanners.machine import Machine
from scanners.records import (
    INJECTED,
    SUBAGENT,
    Action,
    Cursor,
    Prompt,
    Record,
    Reply,
    Unit,
    each,
    moment,
    text_of,
)
from scanners.tools import paths_at


def units(machine: Machine) -> Iterator[Unit]:
    return files.units(files.matching(f"{machine.data}/amp/threads", "T-*.json"), read)


def read(path: str, cursor: Cursor) -> Iterator[Record]:
    return stores.in_file(path, cursor, _thread)


def _thread(thread: Foreign) -> Iterator[Record]:
    if thread.get("mainThreadID"):
        return iter([SUBAGENT])
    trees = ((thread.get("env") or {}).get("initial") or {}).get("trees")
    cwd = next(iter(paths_at(trees)), None)
    return each(thread["messages"], partial(_records, Calls(), thread["id"], cwd))


def _records(calls: Calls, thread: str, cwd: str | None, message: Foreign) -> Iterator[Record]:
    role, text = message["role"], text_of(message["content"])
    if role == "assistant":
        yield Reply(text, moment((message.get("usage") or {}).get("timestamp")))
    for block in message["content"]:
        if block["type"] == "tool_use":
            yield calls.made(block["name"], block.get("input"), block["id"])
        elif block["type"] == "tool_result":
            yield _ended(calls, block["toolUseID"], block["run"])
        elif block["type"] == "manual_bash_invocation":
            yield Action(command=block["args"]["cmd"], by_person=True)
    if role == "info":
        yield INJECTED
    elif role == "user" and text:
        at = moment((message.get("meta") or {}).get("sentAt"))
        attached = paths_at((message.get("fileMentions") or {}).get("files"))
        prompt = Prompt(text, thread, f"{thread}/{at}" if at else None, at, cwd, attached=attached)
        prompt.correcting = bool(message.get("interrupted"))
        yield prompt


def _ended(calls: Calls, call: str, run: Foreign) -> Record:
    if run["status"] in ("rejected-by-user", "cancelled", "blocked-on-user"):
        return refused(call)
    if run["status"] == "error":
        return calls.ended(call, text_of((run.get("error") or {}).get("message")), failed=True)
    result = run["result"] if isinstance(run.get("result"), dict) else {}
    return calls.ended(call, text_of(result.get("output")), failed=result.get("exitCode"))
