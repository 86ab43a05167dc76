"""Codex's rollouts. A message is written twice, as an event and as an item for the model."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import replace

from buffer.project import normalise_remote
from buffer.records import Foreign
from scanners import failures, files, wording
from scanners.machine import Machine
from scanners.records import (
    SUBAGENT,
    SUMMARY,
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
from scanners.tools import action

_BOOKKEEPING = ("world_state", "inter_agent_communication_metadata")
_BARE_ITEMS = ("message", "reasoning", "function_call", "function_call_output", "local_shell_call")
_ASIDE = re.compile(
    "reasoning|token_count|task_|turn_|thread_|search|tool_?call|image|compact|review|collab|plan|"
    "snapshot|undo|guardian|sub_agent|extension",
    re.IGNORECASE,
)
_EXIT = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d+)$", re.MULTILINE)
_RUNNING = re.compile(r"^Process running with session ID (\d+)$", re.MULTILINE)
_FOLDER = re.compile(r"\A\s*<environment_context>.{0,300}?<cwd>([^<>]+)</cwd>", re.DOTALL)
_NOT_APPLIED = ("apply_patch verification failed", "exec_command failed", "failed in sandbox")
_COPYING_SECONDS = 2  # a fork starts with its parent's records, stamped anew


def units(machine: Machine) -> Iterator[Unit]:
    root = machine.folder("CODEX_HOME", ".codex")
    found = files.matching(root, "sessions/**/*.jsonl*", "archived_sessions/**/*.jsonl*")
    plain = {path for path in found if path.endswith(".jsonl")}
    packed = {path for path in found if path.endswith(".jsonl.zst") and path[:-4] not in plain}
    return files.units(sorted(plain | packed), read)


def read(path: str, cursor: Cursor) -> Iterator[Record]:
    rollout = _Rollout(os.path.basename(path).partition(".jsonl")[0][-36:])
    for record in each(files.new_lines(path, cursor, rollout.context), rollout.records):
        yield record
        if record is SUBAGENT:
            return


class _Rollout:
    def __init__(self, thread: str) -> None:
        self.context: Foreign = {"thread": thread}
        self._unmatched: tuple[str, str] | None = None  # a prompt whose twin has yet to come
        self._working = False
        # A long command ends in the output of a later call, which polls its process.
        self._started_by: dict[str, str | None] = {}
        self._polled: dict[str | None, str | None] = {}

    def records(self, line: Foreign) -> Iterator[Record]:
        kind, payload, at = line.get("type"), line.get("payload"), moment(line.get("timestamp"))
        if kind == "response_item":
            yield from self._item(line["payload"], at)
        elif kind == "event_msg":
            yield from self._event(line["payload"], at)
        elif kind in _BARE_ITEMS:
            yield from self._item(line, at)
        elif kind == "session_meta" or (kind is None and "instructions" in line):
            yield from self._session(payload or line, at)
        elif kind == "turn_context":
            self.context["cwd"] = line["payload"].get("cwd") or self.context.get("cwd")
        elif kind == "compacted":
            yield SUMMARY
        elif kind not in _BOOKKEEPING and "record_type" not in line:
            yield UNKNOWN

    def _session(self, meta: Foreign, at: float | None) -> Iterator[Record]:
        if "began" in self.context:  # the parent's, in a fork
            return
        if isinstance(meta.get("source"), dict) and "subagent" in meta["source"]:
            yield SUBAGENT
        remote = normalise_remote((meta.get("git") or {}).get("repository_url") or "")
        self.context |= {"thread": meta["id"], "cwd": meta.get("cwd"), "began": at}
        self.context |= {"parent": meta.get("forked_from_id"), "remote": remote}
        self.context["branch"] = (meta.get("git") or {}).get("branch")

    def _prompt(self, text: str, at: float | None, written_as: str) -> Iterator[Record]:
        request, context = wording.request_in(text), self.context
        if not context.get("cwd") and (named := _FOLDER.match(text)):
            context["cwd"] = named[1]
        if request and self._unmatched and self._unmatched[0] != written_as:
            twin, self._unmatched = self._unmatched[1], None
            if twin in request or request in twin:
                return
        self._unmatched = (written_as, request) if request else self._unmatched
        began = context.get("began")
        copied = at and began and at < began + _COPYING_SECONDS
        yield Prompt(
            text,
            context["thread"],
            at=at or began,
            cwd=context.get("cwd"),
            remote=context.get("remote"),
            branch=context.get("branch"),
            origin=context.get("parent") if copied else None,
            correcting=self._working and bool(context.get("in_task")),
        )

    def _event(self, event: Foreign, at: float | None) -> Iterator[Record]:
        item = event["item"] if event["type"] == "item_completed" else event
        kind, content = item["type"], item.get("message", item.get("content"))
        call = item.get("call_id") or item.get("id")
        if kind in (
            "task_started",
            "turn_started",
            "task_complete",
            "turn_complete",
            "turn_aborted",
        ):
            self.context["in_task"], self._working = kind.endswith("started"), False
        elif kind in ("user_message", "UserMessage"):
            yield from self._prompt(text_of(content), at, "event")
        elif kind in ("agent_message", "AgentMessage"):
            self._unmatched = None
            yield Reply(text_of(content), at)
        elif kind in ("exec_command_end", "CommandExecution"):
            by_person = item.get("source") in ("user_shell", "userShell", "UserShell")
            ran = action("shell", {"command": item["command"], "cwd": item.get("cwd")}, call)
            yield replace(ran, by_person=by_person, again=True)
            if item.get("exit_code") or item.get("status") == "declined":
                output = text_of(item.get("aggregated_output") or item.get("stderr"))
                yield Failure(output, call, refused=item.get("status") == "declined")
        elif kind in ("patch_apply_end", "FileChange"):
            yield Action(changed=list(item.get("changes") or ()), id=call, again=True)
            if item.get("success") is False or item.get("status") in ("failed", "declined"):
                yield Failure(text_of(item.get("stderr")), call)
        elif kind == "Plan":
            yield Reply(text_of(item.get("text")), at)
        elif kind == "error":
            yield Failure(text_of(content), of_call=False)
        elif not _ASIDE.search(kind):
            yield UNKNOWN

    def _item(self, item: Foreign, at: float | None) -> Iterator[Record]:
        kind, call = item["type"], item.get("call_id")
        if kind == "message" and item["role"] == "user":
            parts = (text_of(part) for part in item["content"])
            text = "\n".join(part for part in parts if not part.startswith(("<image", "</image")))
            yield from self._prompt(text, at, "item")
        elif kind == "message" and item["role"] == "assistant":
            self._unmatched = None
            yield Reply(text_of(item["content"]), at)
        elif kind in ("function_call", "custom_tool_call"):
            yield self._call(item["name"], item.get("arguments") or item.get("input"), call)
        elif kind == "local_shell_call":
            yield self._call("shell", item["action"], call)
        elif kind in ("function_call_output", "custom_tool_call_output"):
            yield from self._output(text_of(item.get("output")), self._polled.pop(call, call))
        elif kind != "message" and not _ASIDE.search(kind):
            yield UNKNOWN

    def _call(self, name: str, arguments: Foreign | str | None, call: str | None) -> Action:
        done, self._working = action(name, arguments, call), True
        if name == "write_stdin" and isinstance(arguments, str):
            process = str((files.parse(arguments) or {}).get("session_id"))
            self._polled[call] = self._started_by.get(process, call)
        return done

    def _output(self, output: str, call: str | None) -> Iterator[Record]:
        if output.startswith('{"output"'):
            wrapped = files.parse(output) or {}
            failed = wrapped.get("metadata", {}).get("exit_code")
            yield (Failure if failed else Result)(text_of(wrapped.get("output")), call)
        elif ended := _EXIT.search(output, 0, 300):
            _, parted, printed = output.partition("Output:\n")
            yield (Result if ended[1] == "0" else Failure)(printed if parted else output, call)
        elif running := _RUNNING.search(output, 0, 300):
            self._started_by[running[1]] = call
        elif output.startswith(_NOT_APPLIED) or failures.is_refusal(output):
            yield Failure(output, call)
        else:
            yield Result(output, call)
