"""Claude Code's transcripts, and those that Claude Desktop keeps in the same format."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from buffer.records import Foreign
from scanners import files
from scanners.machine import Machine
from scanners.records import (
    INJECTED,
    SUBAGENT,
    SUMMARY,
    UNKNOWN,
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

_BOOKKEEPING = frozenset(
    "system summary ai-title custom-title attachment progress file-history-snapshot mode pr-link "
    "queue-operation last-prompt permission-mode agent-name frame-link relocated worktree-state "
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
    return each(files.new_lines(path, cursor, {}), partial(_records, thread, folder))


def _read_cowork(path: str, cursor: Cursor) -> Iterator[Record]:
    """Its records name a folder inside a virtual machine. The session's file names the real one."""
    session = files.side_file(f"{path.rpartition('/.claude/projects/')[0]}.json")
    return read(path, cursor, next(iter(session.get("userSelectedFolders", ())), None))


def _records(thread: str, folder: str | None, line: Foreign) -> Iterator[Record]:
    at, cwd = moment(line.get("timestamp")), folder or line.get("cwd")

    def prompt(text: str) -> Prompt:
        return Prompt(text, line.get("sessionId") or thread, line.get("uuid"), at, cwd)

    kind = line["type"]
    if kind not in ("user", "assistant"):
        attachment = line.get("attachment") or {}
        if attachment.get("type") == "queued_command" and not line.get("isSidechain"):
            yield prompt(text_of(attachment["prompt"]))
        elif kind not in _BOOKKEEPING:
            yield UNKNOWN
    elif line.get("isSidechain"):
        yield SUBAGENT
    elif line.get("isCompactSummary"):
        yield SUMMARY
    elif line.get("isMeta"):
        yield INJECTED
    elif line.get("isApiErrorMessage"):
        yield Failure(text_of(line["message"]["content"]))
    elif kind == "assistant":
        if line["message"].get("model") != "<synthetic>":  # such as "No response requested."
            yield from _assistant(line["message"]["content"], at, cwd)
    else:
        content = line["message"]["content"]
        results = _blocks(content, "tool_result")
        yield from (Failure(text_of(r.get("content"))) for r in results if r.get("is_error"))
        if not results:
            yield prompt(text_of(content))


def _assistant(content: str | list[Foreign], at: float | None, cwd: str | None) -> Iterator[Record]:
    yield Reply(text_of(content), at)
    for call in _blocks(content, "tool_use"):
        done = action(call["name"], call.get("input"))
        yield replace(done, cwd=done.cwd or cwd)  # its shell stays where the last command left it


def _blocks(content: str | list[Foreign], kind: str) -> list[Foreign]:
    return [] if isinstance(content, str) else [b for b in content if b.get("type") == kind]
