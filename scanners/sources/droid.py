"""Factory Droid's sessions."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from buffer.records import Foreign
from scanners import files
from scanners.calls import Calls, refused
from scanners.machine import Machine
from scanners.records import (
    INJECTED,
    SUBAGENT,
    SUMMARY,
    UNKNOWN,
    Cursor,
    Prompt,
    Record,
    Reply,
    Unit,
    each,
    moment,
    text_of,
)

_ATTACHED = re.compile(r"(?:<system-reminder>\s*)?Contents of (/.+?) \(lines \d")
_CANCELLED = re.compile(r"(?:Error: )?(?:Request|Tool execution) (?:cancelled|interrupted) by user")


def units(machine: Machine) -> Iterator[Unit]:
    root = f"{machine.home}/.factory/sessions"
    return files.units(files.matching(root, "*.jsonl", "*/*.jsonl"), read)


def read(path: str, cursor: Cursor) -> Iterator[Record]:
    session: Foreign = {"thread": Path(path).stem}
    return each(files.new_lines(path, cursor, session), partial(_records, Calls(), session))


def _records(calls: Calls, session: Foreign, line: Foreign) -> Iterator[Record]:
    if (kind := line["type"]) == "session_start":
        is_child = bool(line.get("callingSessionId"))
        session.update(thread=line["id"], cwd=line.get("cwd"), is_child=is_child)
    elif kind == "compaction_state":
        yield SUMMARY
    elif kind == "message":
        yield from [SUBAGENT] if session.get("is_child") else _message(calls, session, line)
    elif kind not in ("todo_state", "session_end"):
        yield UNKNOWN


def _message(calls: Calls, session: Foreign, line: Foreign) -> Iterator[Record]:
    message, at = line["message"], moment(line.get("timestamp"))
    content = message["content"]
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    if message["role"] == "assistant":
        yield Reply(text_of(blocks), at)
    for block in blocks:
        if block["type"] == "tool_use":
            yield calls.made(block["name"], block.get("input"), block["id"])
        elif block["type"] == "tool_result":
            call, output = block["tool_use_id"], text_of(block.get("content"))
            failed = block.get("is_error")
            yield (
                refused(call)
                if _CANCELLED.match(output)
                else calls.ended(call, output, failed=failed)
            )
    if message["role"] == "user" and (texts := list(filter(None, map(text_of, blocks)))):
        attached = [found[1] for found in map(_ATTACHED.match, texts) if found]
        typed = "\n".join(text for text in texts if not _ATTACHED.match(text))
        if message.get("visibility") in ("llm_only", "user_only") or _CANCELLED.match(typed):
            yield INJECTED
        else:
            thread, cwd = session["thread"], session.get("cwd")
            yield Prompt(typed, thread, line.get("id"), at, cwd, attached=attached)
