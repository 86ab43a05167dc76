"""Copilot's chats in VS Code: one JSON file, or a log of patches to replay."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from buffer.records import Foreign
from scanners import files
from scanners.keys import fingerprint
from scanners.machine import VS_CODES, Machine, workspace_folder
from scanners.records import (
    UNKNOWN,
    Action,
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
from scanners.sources import copilot_cli
from scanners.tools import action, paths_at

_FOLDERS = ("workspaceStorage/*/chatSessions", "globalStorage/emptyWindowChatSessions")
_TRANSCRIPTS = "workspaceStorage/*/GitHub.copilot-chat/transcripts/*.jsonl"
_WHOLE, _SET, _SPLICE, _DELETE = range(4)
_DENIED, _SKIPPED = {"type": 0}, {"type": 5}
_NOT_READ = ("variableData", "contentReferences", "agent")


def units(machine: Machine) -> Iterator[Unit]:
    patterns = [f"{folder}/*.{ending}" for folder in _FOLDERS for ending in ("jsonl", "json")]
    for user in machine.editors(*VS_CODES):
        yield from files.units(files.matching(user, *patterns), read)
        yield from files.units(files.matching(user, _TRANSCRIPTS), read_transcript)


def read_transcript(path: str, _: Cursor) -> Iterator[Record]:
    """The extension's own log of a chat. The editor's copy takes its place, if there is one."""
    storage = os.path.dirname(os.path.dirname(os.path.dirname(path)))
    asked = Counter[str]()
    for record in copilot_cli.read(path, Cursor(), workspace_folder(storage)):
        if isinstance(record, Prompt):
            record.id = _name_in_transcript(record, asked)
        yield record


def _name_in_transcript(prompt: Prompt, asked: Counter[str]) -> str:
    """The two stores share a chat's id, and no request's."""
    asked[words := fingerprint(prompt.thread, prompt.text.strip())] += 1
    return f"{words}/{asked[words]}"


def read(path: str, _: Cursor) -> Iterator[Record]:
    session: Foreign = {}
    if files.is_lines(path):
        yield from each(files.all_lines(path), partial(_patch, session))
    else:
        yield from each([{"kind": _WHOLE, "v": files.whole_json(path)}], partial(_patch, session))
    if not isinstance(session.get("requests"), list):
        if session:
            yield UNKNOWN
        return
    thread = session.get("sessionId") or Path(path).stem
    cwd = workspace_folder(str(Path(path).parent.parent))
    asked = Counter[str]()
    for record in each(session["requests"], partial(_records, thread, cwd)):
        if isinstance(record, Prompt) and record.id:
            record.copies = [_name_in_transcript(record, asked)]
        yield record


def _patch(session: Foreign, patch: Foreign) -> Iterator[Record]:
    kind = patch["kind"]
    if kind == _WHOLE:
        session.clear()
        session.update(patch["v"])
        return
    *above, last = patch["k"]
    if patch["k"][0] != "requests" or any(name in patch["k"] for name in _NOT_READ):
        return
    parent: Any = session
    for step in above:
        parent = parent[step]
    if kind == _SET:
        parent[last] = patch.get("v")
    elif kind == _SPLICE:
        array = parent.setdefault(last, []) if isinstance(parent, dict) else parent[last]
        array[patch.get("i", len(array)) :] = patch.get("v") or []
    elif kind == _DELETE:
        parent.pop(last)
    else:
        yield UNKNOWN


def _records(thread: str, cwd: str | None, request: Foreign) -> Iterator[Record]:
    at = moment(request.get("timestamp"))
    yield Prompt(text_of(request["message"]["text"]), thread, request.get("requestId"), at, cwd)
    said = ""
    for part in request.get("response") or ():
        kind = part.get("kind")
        if kind is None:
            said += text_of(part.get("value"))
        elif kind == "markdownContent":
            said += text_of(part["content"]["value"])
        elif kind == "inlineReference":
            named = part["inlineReference"]
            path = named.get("uri", named).get("path", "")
            said += part.get("name") or named.get("name") or os.path.basename(path)
        elif kind in ("textEditGroup", "notebookEditGroup", "toolInvocationSerialized"):
            yield Reply(_without_empty_fences(said))
            said = ""
            yield _action(part)
            yield from _outcome(part)
        elif kind == "questionCarousel":
            yield Reply(_without_empty_fences(said))
            said = ""
            yield action("question", part)
            yield Result({"answers": part.get("data")})
    yield Reply(_without_empty_fences(said))
    if error := (request.get("result") or {}).get("errorDetails"):
        yield Failure(text_of(error.get("message")), of_call=False)


def _without_empty_fences(said: str) -> str:
    """An edit is shown inside a code block, whose fences end up on either side of it."""
    said = said.strip()
    if said.count("```") % 2 == 0 and said.strip("`\n"):
        return said
    return said.strip("`\n ")


def _action(part: Foreign) -> Action:
    if "uri" in part:
        return Action(changed=[part["uri"]["path"]])
    details = part.get("toolSpecificData") or {}
    line = details.get("commandLine") or {}
    told = part.get("invocationMessage")
    named = told.get("uris", {}).values() if isinstance(told, dict) else ()
    return Action(
        command=line.get("userEdited") or line.get("original") or details.get("command"),
        cwd=next(iter(paths_at(details.get("cwd"))), None),
        touched=paths_at(list(named)) + paths_at(part.get("resultDetails")),
    )


def _outcome(part: Foreign) -> Iterator[Record]:
    details = part.get("toolSpecificData") or {}
    output = text_of((details.get("terminalCommandOutput") or {}).get("text"))
    if part.get("isConfirmed") in (False, _DENIED, _SKIPPED):
        yield Failure("", refused=True)
    elif (details.get("terminalCommandState") or {}).get("exitCode"):
        yield Failure(output)
    else:
        yield Result(output)
