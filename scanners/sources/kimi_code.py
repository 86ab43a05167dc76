"""Kimi Code's record of each session's main agent."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator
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
    Remark,
    Reply,
    Unit,
    each,
    moment,
    text_of,
)

_REJECTED = re.compile(
    r'Tool "[^"]*" was not run because [^.]*\.(?: Reason: (.*?))?(?: Do not re-attempt .*)?',
    re.DOTALL,
)


def units(machine: Machine) -> Iterator[Unit]:
    root = f"{machine.folder('KIMI_CODE_HOME', '.kimi-code')}/sessions"
    return files.units(files.matching(root, "*/*/agents/main/wire.jsonl"), read)


def read(path: str, cursor: Cursor) -> Iterator[Record]:
    folder, in_place, agent = path.rpartition("/agents/")
    if in_place and agent.startswith("agent-"):
        return iter([SUBAGENT])
    state = files.side_file(f"{folder}/state.json") if in_place else {}
    wire = _Wire(Path(folder or path).name, state.get("workDir") or state.get("cwd"))
    return each(files.new_lines(path, cursor, {}), wire.records)


class _Wire:
    def __init__(self, thread: str, cwd: str | None) -> None:
        self._thread, self._cwd, self._calls = thread, cwd, Calls()
        self._steering: set[str] = set()

    def records(self, line: Foreign) -> Iterator[Record]:
        kind, at = line["type"], moment(line.get("time"))
        if kind == "context.append_message":
            yield self._message(line["message"], at)
        elif kind == "context.append_loop_event":
            yield from self._event(line["event"], at)
        elif kind == "turn.steer":
            self._steering.add(text_of(line["input"]))
        elif kind == "context.apply_compaction":
            yield SUMMARY
        elif kind != "metadata" and not ("." in kind and at):  # it has many, of settings and usage
            yield UNKNOWN

    def _message(self, message: Foreign, at: float | None) -> Record:
        text, origin = text_of(message["content"]), message.get("origin") or {"kind": "user"}
        if message["role"] == "assistant":
            return Reply(text, at)
        if origin["kind"] == "shell_command":
            text = html.unescape(text) if origin["phase"] == "input" else ""
        elif origin["kind"] == "skill_activation" and origin.get("trigger") == "user-slash":
            text = f"/{origin['skillName']} {origin.get('skillArgs') or ''}"
        elif origin["kind"] != "user" or message["role"] != "user":
            return INJECTED
        # Messages have no ids. A time and the words outlast a fork.
        prompt = Prompt(text, self._thread, at=at, cwd=self._cwd, origin=(at and str(at)) or None)
        prompt.correcting = text in self._steering
        self._steering.discard(text)
        return prompt

    def _event(self, event: Foreign, at: float | None) -> Iterator[Record]:
        if event["type"] == "content.part":
            yield Reply(text_of(event["part"]), at)
        elif event["type"] == "tool.call":
            yield self._calls.made(event["name"], event.get("args"), event["toolCallId"])
        elif event["type"] == "tool.result":
            call, result = event["toolCallId"], event["result"]
            if rejected := _REJECTED.fullmatch(output := text_of(result.get("output"))):
                yield refused(call)
                if rejected[1]:
                    yield Remark(rejected[1])
            else:
                yield self._calls.ended(call, output, failed=result.get("isError"))
