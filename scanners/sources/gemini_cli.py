"""Gemini CLI's sessions: one JSON file, or a log of operations to replay."""

from __future__ import annotations

import os
import re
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
    Result,
    Unit,
    each,
    moment,
    text_of,
)
from scanners.tools import action

_FAILED = re.compile(r"^Exit Code: [1-9]", re.MULTILINE)
_AROUND_OUTPUT = re.compile(
    r"\A(?:Command: .*?\n)?(?:Output|Stdout): |^(?:Error|Stderr|Signal): \((?:none|empty)\)$"
    r"|^(?:Background PIDs|Process Group PGID): [^\n]*|\(empty\)$",
    re.MULTILINE | re.DOTALL,
)
_AFTER_SUMMARY = "Got it. Thanks for the additional context!"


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
        self._originals: dict[str, str] = {}  # of messages that were written again under a new id

    def apply(self, line: Foreign) -> Iterator[Record]:
        if "$rewindTo" in line:
            last = self._originals.get(line["$rewindTo"], line["$rewindTo"])
            while self.messages and self.messages.popitem()[0] != last:
                pass
        elif "$set" in line or "sessionId" in line:
            settings = line.get("$set", line)
            self.thread = settings.get("sessionId", self.thread)
            self.is_subagent |= settings.get("kind") == "subagent"
            if "sessionId" in line:
                self.cwd = _folder(self.project, line.get("projectHash"))
            if "messages" in settings:
                yield from self._restate(settings["messages"])
        elif line["type"] in ("user", "gemini", "error"):
            self.messages[self._originals.get(line["id"]) or line["id"]] = list(self._records(line))
        elif line["type"] in ("info", "warning"):
            self.messages[line["id"]] = []
        else:
            yield UNKNOWN

    def _restate(self, messages: list[Foreign]) -> Iterator[Record]:
        """Compression lists only a summary and the last turns. What it drops was still said."""
        by_words = {_words(records): id_ for id_, records in self.messages.items()}
        known = set(self.messages)

        def restate(message: Foreign) -> Iterator[Record]:
            if (id_ := message["id"]) in known or id_ in self._originals:
                return
            yield from self.apply(message)
            words = _words(self.messages.get(id_, []))
            if words and (original := by_words.get(words)):
                self._originals[id_], first = original, self.messages[original][0]
                del self.messages[id_]
                if isinstance(first, Prompt):
                    first.copies.append(f"{self.thread}/{id_}")

        return each(messages, restate)

    def _records(self, message: Foreign) -> Iterator[Record]:
        text = text_of(message.get("displayContent") or message["content"])
        at = moment(message.get("timestamp"))
        if message["type"] == "user":
            yield Prompt(text, self.thread, f"{self.thread}/{message['id']}", at, self.cwd)
        elif message["type"] == "error":
            yield Failure(text, of_call=False)
        elif text != _AFTER_SUMMARY:
            yield Reply(text, at)
        for call in message.get("toolCalls") or ():
            yield from _call(call)


def _words(records: list[Record]) -> tuple[type, str] | None:
    first = records[0] if records else None
    return (type(first), first.text) if isinstance(first, Prompt | Reply) and first.text else None


def _call(call: Foreign) -> Iterator[Record]:
    yield (done := action(call["name"], call.get("args")))
    parts = call.get("result") if isinstance(call.get("result"), list) else ()
    found = (part.get("functionResponse") for part in parts or () if isinstance(part, dict))
    response: Foreign = next((one.get("response") or {} for one in found if one), {})
    output = response.get("error") or response.get("output")
    output = output if isinstance(output, str) else ""
    if call.get("status") in ("error", "cancelled") or output.startswith("Plan rejected"):
        yield Failure(output, refused=call.get("status") == "cancelled")
    elif done.command:
        yield (Failure if _FAILED.search(output) else Result)(_AROUND_OUTPUT.sub("", output))
    else:
        yield Result(output)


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
