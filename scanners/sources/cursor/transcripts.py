"""Agent transcripts, which have neither ids nor times."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from buffer.records import Foreign
from scanners import files
from scanners.machine import Machine
from scanners.records import Cursor, Failure, Prompt, Record, Reply, Result, Unit, each, text_of
from scanners.tools import action

_PATTERNS = [f"*/agent-transcripts/{name}" for name in ("*/*.jsonl", "*.jsonl", "*.txt")]
_SPEAKER = re.compile(r"^(user|assistant):[ \t]*\n", re.MULTILINE)
_ASIDE = re.compile(r"^\[(?:Thinking|Tool call|Tool result)\].*(?:\n[ \t]+.*)*", re.MULTILINE)
_FAILED = re.compile(r"Exit code: [1-9]")
_SEPARATORS = re.compile(r"[^a-z0-9]+")


def units(machine: Machine) -> Iterator[Unit]:
    for unit in files.units(files.matching(f"{machine.home}/.cursor/projects", *_PATTERNS), read):
        if f"/{Path(unit.pointer).stem}/" in unit.pointer:  # its own folder is as old as the chat
            unit.began = min(os.path.getmtime(os.path.dirname(unit.pointer)), unit.modified)
        yield unit


def read(path: str, cursor: Cursor) -> Iterator[Record]:
    project, in_place, _ = path.rpartition("/agent-transcripts/")
    cwd = _unslugged("/", _slug(os.path.basename(project))) if in_place else None
    lines = _plain_lines(path) if path.endswith(".txt") else files.new_lines(path, cursor, {})
    return each(lines, partial(_records, Path(path).stem, cwd))


def _records(thread: str, cwd: str | None, line: Foreign) -> Iterator[Record]:
    if line.get("type") == "error":
        yield Failure(text_of(line.get("error") or line.get("message")), of_call=False)
    elif line.get("type") != "turn_ended":
        yield from message(thread, cwd, line["message"] | {"role": line["role"]})


def message(thread: str, cwd: str | None, said: Foreign) -> Iterator[Record]:
    """Also the shape of a message in the command line's store."""
    role, content = said["role"], said["content"]
    if role == "user":
        yield Prompt(text_of(content), thread, cwd=cwd)
    elif role == "assistant":
        yield Reply(text_of(content))
        for block in content if isinstance(content, list) else ():
            if block.get("type") in ("tool_use", "tool_call", "tool-call"):
                name = block.get("name") or block["toolName"]
                yield action(name, block.get("input") or block.get("args"), block.get("toolCallId"))
    elif role == "tool":
        for block in content if isinstance(content, list) else ():
            if isinstance(output := block.get("result"), str) and (call := block.get("toolCallId")):
                failed = block.get("isError") or _FAILED.match(output)
                yield (Failure if failed else Result)(output, call)


def _plain_lines(path: str) -> list[Foreign | None]:
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        before, *turns = _SPEAKER.split(file.read(files.LARGEST_WHOLE_FILE))
    if before.strip() and not turns:
        return [None]
    return [
        {"role": role, "message": {"content": _ASIDE.sub("", text)}}
        for role, text in zip(turns[::2], turns[1::2], strict=True)
    ]


def _slug(name: str) -> str:
    return _SEPARATORS.sub("-", name.lower()).strip("-")


def _unslugged(folder: str, slug: str) -> str | None:
    """A slug cannot be reversed, but the folders that exist can be tried against it."""
    if not slug:
        return folder if folder != "/" else None
    try:
        names = sorted(os.listdir(folder), key=len, reverse=True)
    except OSError:
        return None
    for name in names:
        if (start := _slug(name)) and f"{slug}-".startswith(f"{start}-"):
            path = os.path.join(folder, name)
            if os.path.isdir(path) and (found := _unslugged(path, slug[len(start) + 1 :])):
                return found
    return None
