"""Claude Code's transcripts, and those that Claude Desktop keeps in the same format."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace

from buffer.records import Foreign
from scanners import files
from scanners.machine import Machine
from scanners.records import (
    INJECTED,
    SUBAGENT,
    UNKNOWN,
    Action,
    Cursor,
    Failure,
    Prompt,
    Record,
    Remark,
    Reply,
    Result,
    Unit,
    each,
    moment,
    text_of,
)
from scanners.tools import action

_BOOKKEEPING = frozenset(
    "system summary ai-title custom-title attachment progress file-history-snapshot mode pr-link "
    "last-prompt permission-mode agent-name frame-link relocated worktree-state "
    "bridge-session".split()
)
_COWORK = "local-agent-mode-sessions/*/*/local_*/.claude/projects/*/*.jsonl"


def units(machine: Machine) -> Iterator[Unit]:
    projects = f"{machine.folder('CLAUDE_CONFIG_DIR', '.claude')}/projects"
    yield from files.units(files.matching(projects, "*/*.jsonl"), read)
    for desktop in machine.applications("Claude"):
        yield from files.units(files.matching(desktop, _COWORK), _read_cowork)


def read(path: str, cursor: Cursor, folder: str | None = None) -> Iterator[Record]:
    thread = os.path.basename(path).removesuffix(".jsonl")
    return each(files.new_lines(path, cursor, {}), _Transcript(thread, folder, cursor).records)


def _read_cowork(path: str, cursor: Cursor) -> Iterator[Record]:
    """Its records name a folder inside a virtual machine. The session's file names the real one."""
    session = files.side_file(f"{path.rpartition('/.claude/projects/')[0]}.json")
    return read(path, cursor, next(iter(session.get("userSelectedFolders", ())), None))


class _Transcript:
    def __init__(self, thread: str, folder: str | None, cursor: Cursor) -> None:
        self._thread, self._folder, self._cursor = thread, folder, cursor
        self._queue: list[str] = []  # typed while the agent worked, and not yet given to it
        self._dequeued = False

    def records(self, line: Foreign) -> Iterator[Record]:
        kind = line["type"]
        if kind == "queue-operation":
            yield from self._queued(line.get("operation"), text_of(line.get("content")))
        elif kind not in ("user", "assistant"):
            attachment = line.get("attachment") or {}
            if attachment.get("type") == "queued_command" and not line.get("isSidechain"):
                yield self._prompt(line, text_of(attachment["prompt"]), correcting=True)
            elif kind not in _BOOKKEEPING:
                yield UNKNOWN
        elif line.get("isSidechain"):
            yield SUBAGENT
        elif line.get("isCompactSummary"):
            yield replace(self._prompt(line, ""), summary=True)
        elif line.get("isMeta"):
            yield INJECTED
        elif line.get("isApiErrorMessage"):
            yield Failure(text_of(line["message"]["content"]), of_call=False)
        elif kind == "user":
            yield from self._user(line, line["message"]["content"])
        elif line["message"].get("model") != "<synthetic>":  # such as "No response requested."
            yield from self._assistant(line, line["message"]["content"])

    def _queued(self, operation: str | None, text: str) -> Iterator[Record]:
        """What is dequeued follows as a message. What is removed was handed over in mid-turn."""
        if operation == "enqueue":
            self._queue.append(text)
        elif operation == "popAll":  # taken back to be edited
            self._queue = []
        elif self._queue:
            text = self._queue.pop(self._queue.index(text) if text in self._queue else 0)
            self._dequeued = operation == "dequeue"
            if operation == "remove" and not text.startswith(("<", "/")):
                yield Remark(text)

    def _prompt(self, line: Foreign, text: str, *, correcting: bool = False) -> Prompt:
        thread, at = line.get("sessionId") or self._thread, moment(line.get("timestamp"))
        cwd = self._folder or line.get("cwd")
        prompt = Prompt(text, thread, line.get("uuid"), at, cwd, correcting=correcting)
        prompt.branch = str(line.get("gitBranch") or "") or None
        origin = line.get("origin") or (line.get("attachment") or {}).get("origin")
        prompt.simulated = isinstance(origin, dict) and origin.get("kind") == "task-notification"
        return prompt

    def _user(self, line: Foreign, content: str | list[Foreign]) -> Iterator[Record]:
        results = _blocks(content, "tool_result")
        for result in results:
            call, output = result.get("tool_use_id"), text_of(result.get("content"))
            told = told if isinstance(told := line.get("toolUseResult"), dict) else {}
            if result.get("is_error"):
                yield Failure(output, call)
            elif told.get("plan"):
                yield Action(id=call, again=True, said=text_of(told["plan"]))  # perhaps edited
            else:
                yield Result(told if told.get("answers") else output, call)
        if not results:
            self._queue, self._dequeued = self._queue if self._dequeued else [], False
            if self._queue:
                self._cursor.here = None  # a reading from here would miss what still waits
            yield self._prompt(line, text_of(content))
        elif beside := text_of(content):
            yield Remark(beside)

    def _assistant(self, line: Foreign, content: str | list[Foreign]) -> Iterator[Record]:
        yield Reply(text_of(content), moment(line.get("timestamp")))
        for call in _blocks(content, "tool_use"):
            done = action(call["name"], call.get("input"), call.get("id"))
            # Its shell stays where the last command left it.
            yield replace(done, cwd=done.cwd or self._folder or line.get("cwd"))


def _blocks(content: str | list[Foreign], kind: str) -> list[Foreign]:
    return [] if isinstance(content, str) else [b for b in content if b.get("type") == kind]
