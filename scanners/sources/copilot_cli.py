"""Copilot CLI's log of events, which VS Code also writes as the transcript of a chat."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from buffer.records import Foreign
from scanners import files
from scanners.calls import Calls, refused
from scanners.machine import Machine
from scanners.records import (
    INJECTED,
    SUBAGENT,
    UNKNOWN,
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

_FAMILIES = frozenset(
    "abort assistant auto_mode_switch capabilities command commands elicitation exit_plan_mode "
    "external_tool factory hook mcp mcp_app model pending_messages permission sampling session "
    "session_limits_exhausted skill subagent system tool tool_search ui user_input".split()
)
_PLACING = ("session.start", "session.resume", "session.context_changed")


def units(machine: Machine) -> Iterator[Unit]:
    root = f"{machine.folder('COPILOT_HOME', '.copilot')}/session-state"
    return files.units(files.matching(root, "*/events.jsonl", "*.jsonl"), read)


def read(path: str, cursor: Cursor, cwd: str | None = None) -> Iterator[Record]:
    session: Foreign = {"thread": Path(path.removesuffix("/events.jsonl")).stem, "cwd": cwd}
    return each(files.new_lines(path, cursor, session), _Events(session).records)


class _Events:
    def __init__(self, session: Foreign) -> None:
        self._session, self._calls = session, Calls()

    def records(self, event: Foreign) -> Iterator[Record]:
        kind, data, at = event["type"], event["data"], moment(event.get("timestamp"))
        if event.get("agentId") or data.get("parentToolCallId"):
            yield SUBAGENT
        elif kind in _PLACING:
            self._session["thread"] = data.get("sessionId") or self._session["thread"]
            self._session["cwd"] = (data.get("context") or data).get("cwd") or self._session["cwd"]
        elif kind == "user.message":
            yield self._prompt(event.get("id"), at, data)
        elif kind == "assistant.message":
            yield Reply(text_of(data.get("content")), at)
            for call in data.get("toolRequests") or ():
                yield self._calls.made(call["name"], call.get("arguments"), call["toolCallId"])
        elif kind in ("tool.execution_start", "tool.user_requested"):
            if not self._calls.knows(call := data["toolCallId"]):
                made = self._calls.made(data["toolName"], data.get("arguments"), call)
                made.by_person = kind == "tool.user_requested"
                yield made
        elif kind == "tool.execution_complete":
            output = (data.get("error") or {}).get("message")
            output = text_of(output or (data.get("result") or {}).get("content"))
            yield self._calls.ended(data["toolCallId"], output, failed=data.get("success") is False)
        elif kind == "permission.completed" and data["result"]["kind"].startswith("denied"):
            yield refused(data.get("toolCallId"))
            if reason := data["result"].get("feedback"):
                yield Remark(text_of(reason))
        elif kind == "session.task_complete":
            yield Reply(text_of(data.get("summary")), at)
        elif kind == "session.error":
            yield Failure(text_of(data.get("message")), of_call=False)
        elif kind.partition(".")[0] not in _FAMILIES:
            yield UNKNOWN

    def _prompt(self, id_: str | None, at: float | None, data: Foreign) -> Record:
        text, source = text_of(data["content"]), data.get("source") or ""
        if source.startswith("skill") or text.startswith("<skill-context"):
            return INJECTED
        thread, cwd = self._session["thread"], self._session["cwd"]
        named = (one.get("path") or one.get("filePath") for one in data.get("attachments") or ())
        prompt = Prompt(text, thread, id_, at, cwd, attached=list(filter(None, named)))
        prompt.correcting = data.get("delivery") == "steering"
        by_program = source.startswith(("agent-", "system"))
        prompt.simulated = by_program or bool(data.get("isAutopilotContinuation"))
        return prompt
