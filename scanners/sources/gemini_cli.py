"""Gemini CLI's sessions: one JSON file, or a log of operations to replay."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from buffer.records import Foreign
from scanners import files
from scanners.machine import Machine
from scanners.records import (
    SUBAGENT,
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


def units(machine: Machine) -> Iterator[Unit]:
    root = f"{machine.folder('GEMINI_CLI_HOME', '')}/.gemini/tmp"
    return files.units(files.matching(root, "*/chats/*.jsonl", "*/chats/*.json"), read)


def read(path: str, _: Cursor) -> Iterator[Record]:
    session = _Session(path)
    lines = files.all_lines(path) if files.is_lines(path) else [files.whole_json(path)]
    yield from each(lines, session.apply)
    if session.is_subagent:
        yield SUBAGENT
    else:
        yield from (record for records in session.messages.values() for record in records)


class _Session:
    def __init__(self, path: str) -> None:
        self.thread = Path(path).stem
        self.project = Path(path).parent.parent
        self.cwd: str | None = None
        self.is_subagent = False
        self.messages: dict[str, list[Record]] = {}

    def apply(self, line: Foreign) -> Iterator[Record]:
        if "$rewindTo" in line:
            while self.messages and self.messages.popitem()[0] != line["$rewindTo"]:
                pass
        elif "$set" in line or "sessionId" in line:
            settings = line.get("$set", line)
            self.thread = settings.get("sessionId", self.thread)
            self.is_subagent |= settings.get("kind") == "subagent"
            if "sessionId" in line:
                self.cwd = _folder(self.project, line.get("projectHash"))
            if "messages" in settings:
                self.messages = {}
                yield from each(settings["messages"], self.apply)
        elif line["type"] in ("user", "gemini", "error"):
            self.messages[line["id"]] = list(self._records(line))
        elif line["type"] in ("info", "warning"):
            self.messages[line["id"]] = []
        else:
            yield UNKNOWN

    def _records(self, message: Foreign) -> Iterator[Record]:
        text = text_of(message.get("displayContent") or message["content"])
        at = moment(message.get("timestamp"))
        if message["type"] == "user":
            yield Prompt(text, self.thread, f"{self.thread}/{message['id']}", at, self.cwd)
        else:
            yield Reply(text, at) if message["type"] == "gemini" else Failure(text)
        for call in message.get("toolCalls") or ():
            yield action(call["name"], call.get("args"))
            if call.get("status") == "error":
                responses = (
                    part["functionResponse"]["response"] for part in call.get("result", ())
                )
                yield from (Failure(text_of(response.get("error"))) for response in responses)


def _folder(project: Path, hashed: str | None) -> str | None:
    """Named in a file beside the chats or in the registry, by its short name or by its hash."""
    import hashlib

    if (marker := project / ".project_root").is_file():
        return os.fsdecode(marker.read_bytes()).strip()
    registry = files.side_file(f"{project.parent.parent}/projects.json").get("projects", {})
    for folder, name in registry.items():
        if name == project.name or hashlib.sha256(os.fsencode(folder)).hexdigest() == hashed:
            return str(folder)
    return None
