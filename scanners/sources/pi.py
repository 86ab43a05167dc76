"""Pi's sessions, whose format OpenClaw shares."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from buffer.records import Foreign
from scanners import files
from scanners.calls import Calls
from scanners.machine import Machine
from scanners.records import (
    INJECTED,
    SUMMARY,
    UNKNOWN,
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

_BOOKKEEPING = ("model_change", "thinking_level_change", "custom", "label", "session_info")
_SUMMARIES = ("compaction", "branch_summary", "compactionSummary", "branchSummary")
_ATTACHED = re.compile(r'<file name="([^"\n]+)">.*?(?:</file>|\Z)', re.DOTALL)


def units(machine: Machine) -> Iterator[Unit]:
    root = f"{machine.folder('PI_CODING_AGENT_DIR', '.pi/agent')}/sessions"
    return files.units(files.matching(root, "*/*.jsonl"), read)


def read(path: str, cursor: Cursor) -> Iterator[Record]:
    session = Session(Path(path).stem)
    return each(files.new_lines(path, cursor, session.context), session.records)


class Session:
    def __init__(self, thread: str) -> None:
        self.context: Foreign = {"thread": thread}
        self._calls = Calls()

    def records(self, entry: Foreign) -> Iterator[Record]:
        kind = entry["message"]["role"] if entry["type"] == "message" else entry["type"]
        message, at = entry.get("message") or {}, moment(entry.get("timestamp"))
        text = text_of(message.get("content"))
        if kind == "session":
            self.context.update(thread=entry["id"], cwd=entry.get("cwd"))
        elif kind == "user":
            # An id is short, and a fork copies it together with its time.
            id_ = f"{entry['id']}/{at}" if entry.get("id") else None
            thread, cwd = self.context["thread"], self.context.get("cwd")
            typed, attached = _ATTACHED.sub("", text), _ATTACHED.findall(text)
            yield Prompt(typed, thread, id_, at, cwd, attached=attached)
        elif kind == "assistant":
            yield Reply(text, at)
            for block in message["content"]:
                if isinstance(block, dict) and block["type"] == "toolCall":
                    yield self._calls.made(block["name"], block.get("arguments"), block["id"])
            if message.get("stopReason") == "error":
                yield Failure(text_of(message.get("errorMessage")), of_call=False)
        elif kind == "toolResult":
            yield self._calls.ended(message["toolCallId"], text, failed=message.get("isError"))
        elif kind == "bashExecution":
            yield Action(command=message["command"], by_person=True)
        elif kind in _SUMMARIES:
            yield SUMMARY
        elif kind in ("custom_message", "system"):
            yield INJECTED
        elif kind not in _BOOKKEEPING:
            yield UNKNOWN
