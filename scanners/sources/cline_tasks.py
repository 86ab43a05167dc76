"""The tasks of Cline's extension, and of its forks Roo Code and Kilo Code.

`ui_messages.json` is what the person saw. Unlike what the model was sent, it is never shortened.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from buffer.records import Foreign
from scanners import files, stores, wording
from scanners.calls import Calls, refused
from scanners.machine import VS_CODES, Machine, path_of
from scanners.records import (
    Action,
    Cursor,
    Failure,
    Prompt,
    Record,
    Remark,
    Reply,
    Unit,
    each,
    moment,
    text_of,
)

EXTENSIONS = {
    "cline": "saoudrizwan.claude-dev",
    "roo": "rooveterinaryinc.roo-cline",
    "kilo": "kilocode.kilo-code",
}
_EDITS = "editedExistingFile newFileCreated fileDeleted appliedDiff insertContent searchAndReplace"
_TOOLS = dict.fromkeys(_EDITS.split(), "edit") | {"readFile": "read"}
_ANSWERS = ("text", "completion_result", "plan_completion_result")
_ERRORS = ("error", "diff_error", "clineignore_error", "rooignore_error")
_FOLDER = re.compile(r"^# Current Work(?:ing|space) Directory \((.+)\) Files", re.MULTILINE)
_HEADING = re.compile(r"^\[\w+(?: for .{0,2000}?)?\] Result:\s*", re.MULTILINE | re.DOTALL)
_AFTER_RESULT = re.compile(r"<environment_details>|\n# (?:task_progress|todo list)", re.IGNORECASE)
_DENIED = ("The user denied this operation", '{"status":"denied"')
_FAILED = ("The tool execution failed", '{"status":"error"')


def units(machine: Machine, agent: str) -> Iterator[Unit]:
    for user in machine.editors(*VS_CODES, "Cursor", "Windsurf"):
        yield from units_in(f"{user}/globalStorage/{EXTENSIONS[agent]}")


def units_in(storage: str) -> Iterator[Unit]:
    return files.units(files.matching(f"{storage}/tasks", "*/ui_messages.json"), read)


def read(path: str, cursor: Cursor) -> Iterator[Record]:
    return stores.in_file(path, cursor, partial(_task, Path(path).parent))


def _task(folder: Path, shown: list[Foreign]) -> Iterator[Record]:
    if not shown:
        return
    results = list(_results(folder, shown))
    about = files.side_file(f"{folder}/history_item.json")
    named = (found[1] for result in results if (found := _FOLDER.search(result["text"])))
    cwd = about.get("workspace") or next(named, None)
    if cwd and cwd[1:2] == ":":
        cwd = path_of("file:///" + cwd.replace("\\", "/"))
    first, *rest = shown
    task = _Task(folder.name if folder.parent.name == "tasks" else str(first["ts"]), cwd)
    request = task.prompt(first)
    request.simulated = bool(about.get("parentTaskId"))
    yield request
    yield from each(sorted(rest + results, key=lambda message: message["ts"]), task.records)
    yield from task.unapproved()


def _results(folder: Path, shown: list[Foreign]) -> Iterator[Foreign]:
    """What went back to the model after each call. Roo Code keeps that only in another file."""
    requests = [
        {"ts": message["ts"], "say": "result", "text": sent["request"]}
        for message in shown
        if message.get("say") == "api_req_started"
        and "request" in (sent := files.parse(message.get("text")) or {})
    ]
    yield from requests
    if not requests and (history := folder / "api_conversation_history.json").is_file():
        for message in files.whole_json(str(history)) or ():
            if message["role"] == "user" and "ts" in message:
                blocks = message["content"]
                inner = [] if isinstance(blocks, str) else [b.get("content") for b in blocks]
                texts = [f"[tool] Result:\n{text_of(one)}" for one in inner if one]
                yield {"ts": message["ts"], "say": "result", "text": text_of([*texts, blocks])}


class _Task:
    def __init__(self, thread: str, cwd: str | None) -> None:
        self._thread, self._cwd, self._calls = thread, cwd, Calls()
        self._awaited: str | None = None  # "ask" or "say", of a call that has no result yet
        self._asked = False

    def prompt(self, message: Foreign) -> Prompt:
        text, at = text_of(message.get("text")), moment(message["ts"])
        # A mention's path starts at the workspace.
        attached = [path[1:] for path in wording.mentions_in(text) if path[1:] and path[0] == "/"]
        attached += message.get("files") or []
        return Prompt(text, self._thread, str(message["ts"]), at, self._cwd, attached=attached)

    def unapproved(self) -> Iterator[Record]:
        if self._awaited == "ask":
            yield refused()
        self._awaited = None

    def records(self, message: Foreign) -> Iterator[Record]:
        kind, text = message.get("say") or message["ask"], text_of(message.get("text"))
        if kind == "user_feedback":
            yield from self._feedback(message, text)
        elif kind in _ANSWERS:
            yield Reply(text, moment(message["ts"]))
        elif kind in ("plan_mode_respond", "act_mode_respond"):
            said = files.parse(text) if text.startswith("{") else None
            yield Reply(text_of(said["response"]) if said else text, moment(message["ts"]))
        elif kind == "followup":
            asked = (files.parse(text) if text.startswith("{") else None) or {"question": text}
            suggested = [
                o["answer"] if isinstance(o, dict) else o for o in asked.get("suggest", ())
            ]
            yield self._calls.made("question", {"options": suggested} | asked)
            self._asked = True
        elif kind in ("tool", "command", "use_mcp_server"):
            if not message.get("partial"):
                yield self._call(kind, text)
                self._awaited = message["type"]
        elif kind in _ERRORS and self._awaited:
            yield Failure(text or "failed")
        elif kind == "result" and self._awaited:
            yield self._ended(text)
        elif kind in ("resume_task", "resume_completed_task"):
            yield from self.unapproved()
            self._asked = False

    def _feedback(self, message: Foreign, text: str) -> Iterator[Record]:
        if self._asked:
            yield self._calls.ended(None, text)
        else:
            yield Remark(text) if self._awaited else self.prompt(message)
        self._asked = False

    def _call(self, kind: str, text: str) -> Action:
        if kind == "command":
            return self._calls.made(kind, {"command": text.removesuffix("REQ_APP")})
        call = files.parse(text)
        if kind == "use_mcp_server":
            return self._calls.made("mcp", call.get("arguments"))
        batch = call.get("batchFiles") or call.get("batchDiffs")
        return self._calls.made(_TOOLS.get(call["tool"], "other"), call | {"files": batch})

    def _ended(self, sent: str) -> Record:
        self._awaited = None
        outputs = _HEADING.split(_AFTER_RESULT.split(sent)[0])
        if any(output.startswith(_DENIED) for output in outputs):  # what follows is not run
            return refused()
        return self._calls.ended(None, outputs[-1].strip(), failed=outputs[-1].startswith(_FAILED))
