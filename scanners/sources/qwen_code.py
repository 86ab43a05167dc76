"""Qwen Code's transcripts: lines like Claude Code's, around messages like Gemini's."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

from buffer.records import Foreign
from scanners import files
from scanners.calls import Calls, refused
from scanners.machine import Machine
from scanners.records import (
    SUBAGENT,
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

_HOOK_CONTEXT = "<qwen:"
_AROUND_OUTPUT = re.compile(
    r"\ACommand: .*?\nDirectory: [^\n]*\nOutput: (?:\(empty\))?"
    r"|^(?:(?:Error|Signal|Background PIDs): \(none\)|Signal: 0|Process Group PGID: \S+)$",
    re.DOTALL | re.MULTILINE,
)


def units(machine: Machine) -> Iterator[Unit]:
    moved = "QWEN_RUNTIME_DIR" if machine.variables.get("QWEN_RUNTIME_DIR") else "QWEN_HOME"
    root = f"{machine.folder(moved, '.qwen')}/projects"
    return files.units(files.matching(root, "*/chats/*.jsonl", "*/chats/archive/*.jsonl"), read)


def read(path: str, cursor: Cursor) -> Iterator[Record]:
    return each(files.new_lines(path, cursor, {}), partial(_records, Calls()))


def _records(calls: Calls, line: Foreign) -> Iterator[Record]:
    kind, at = line["type"], moment(line.get("timestamp"))
    if line.get("isSidechain"):
        yield SUBAGENT
    elif kind == "user":
        yield _prompt(line, at)
    elif kind == "assistant":
        parts = line["message"]["parts"]
        yield Reply(text_of(parts), at)
        for call in filter(None, (part.get("functionCall") for part in parts)):
            yield calls.made(call["name"], call.get("args"), call.get("id"))
    elif kind == "tool_result":
        status = (line.get("toolCallResult") or {}).get("status")
        for result in filter(None, (p.get("functionResponse") for p in line["message"]["parts"])):
            call, error = result.get("id"), result["response"].get("error")
            output = _AROUND_OUTPUT.sub("", text_of(error or result["response"].get("output")))
            yield (
                refused(call) if status == "cancelled" else calls.ended(call, output, failed=error)
            )
    elif kind != "system":
        yield UNKNOWN


def _prompt(line: Foreign, at: float | None) -> Prompt:
    texts = (text_of(part) for part in line["message"]["parts"])
    sent = "\n".join(text for text in texts if not text.startswith(_HOOK_CONTEXT))
    typed = text_of((line.get("systemPayload") or {}).get("displayText")) or sent
    prompt = Prompt(typed, line["sessionId"], line["uuid"], at, line.get("cwd"))
    prompt.correcting = line.get("subtype") == "mid_turn_user_message"
    prompt.simulated = bool(line.get("subtype")) and not prompt.correcting
    return prompt
