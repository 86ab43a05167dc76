"""Answering an agent's hook: a brief at the start, and reminders for a prompt or a tool's result.

An agent waits for this, so it imports little, never waits for a daemon to start, and gives up.
"""

from __future__ import annotations

import _thread
import os
import sys
import time

from buffer import client, launch, wire
from buffer.api.context import Context, Framed
from buffer.api.reminders import AfterTool, Reminders
from buffer.api.request import Caller
from buffer.errors import Refused, Unavailable, UsageError
from buffer.project import current_place, place_of, usable_cwd
from engram.agents import pulse
from engram.agents.table import AGENTS, agent_named
from engram.agents.tool_calls import tool_call
from engram.features.context.conversations import Conversation
from engram.features.reminders.switches import is_on

TYPE_CHECKING = False
if TYPE_CHECKING:
    from buffer.home import Home
    from buffer.records import Foreign, Place

_SECONDS = 0.85  # with the interpreter's start, under one
_EVENTS = {
    **dict.fromkeys(("start", "sessionstart", "agentspawn"), "start"),
    **dict.fromkeys(("prompt", "userpromptsubmit", "beforeagent", "beforesubmitprompt"), "prompt"),
    **dict.fromkeys(("tool", "posttooluse", "aftertool"), "tool"),
    **dict.fromkeys(("failure", "posttoolusefailure"), "failure"),
}
_CONVERSATION_FIELDS = ("conversation_id", "session_id", "sessionId", "transcript_path")
_CURSOR_TAKES_REMINDERS = [3, 20]
_PROMPT_CHARACTERS_SENT = 8000
_LONGEST_PAYLOAD = 16 * 1024 * 1024


def run_hook(home: Home, typed_agent: str, typed_event: str) -> None:
    seconds = float(os.environ.get("ENGRAM_HOOK_SECONDS") or _SECONDS)
    _thread.start_new_thread(_give_up_after, (seconds,))
    if (hook := agent_named(typed_agent)) is None:
        raise UsageError(f"unknown agent {typed_agent!r}; the agents are {', '.join(AGENTS)}")
    if not (event := _EVENTS.get(typed_event.lower().replace("-", "").replace("_", ""))):
        return  # at the end of a turn, say, an agent would take memories for orders
    payload = _payload()
    agent = _host(hook, payload)
    pulse.note(home, agent, pulse.RAN)
    hooks = AGENTS[agent].get("hooks") or {"reply": "text", "events": {event: ""}}
    if event not in hooks["events"] or (event == "prompt" and _is_early_cursor(payload)):
        return
    here, asker = _place(payload), "copilot" if agent == "vscode" else agent
    thread, cwd = _thread_of(payload), _folders(payload)[0] or usable_cwd()
    conversation = _conversation(home, payload)
    if event == "start":
        if conversation and conversation.just_started_by_another(hook):
            return
        if conversation and payload.get("source") in ("compact", "clear"):
            conversation.start_over(hook)
        if not is_on(home, "start"):
            return
        request = Context(here=here, asker=asker, cycle=os.environ.get("ENGRAM_CYCLE", ""))
        request.thread, request.cwd = thread, cwd
        request.compacted = payload.get("source") == "compact"
        if conversation and payload.get("source") == "resume":  # it still has the earlier brief
            request.seen = conversation.seen()
        answer = _brief(home, request, seconds / 2)
    elif conversation and (asked := _asked(event, payload)):
        asked.seen = conversation.seen()
        answer = _reminders(home, asked.but(here=here, asker=asker, thread=thread, cwd=cwd))
    else:
        return
    if answer and not answer["empty"]:
        print(_reply(hooks["reply"], hooks["events"][event], answer["text"]), flush=True)
        if conversation:
            told = [memory.get("mark", memory["id"]) for memory in answer["memories"]]
            conversation.record(hook, event, told)


def _host(hook: str, payload: Foreign) -> str:
    """Some agents run the hooks of others."""
    if "cursor_version" in payload:
        return "cursor"
    return "copilot-cli" if hook == "vscode" and os.environ.get("COPILOT_CLI") else hook


def _is_early_cursor(payload: Foreign) -> bool:
    """It drops what a prompt's hook says, which would still count as told."""
    parts = str(payload.get("cursor_version")).split(".")[:2]
    return all(map(str.isdecimal, parts)) and [*map(int, parts)] < _CURSOR_TAKES_REMINDERS


def _asked(event: str, payload: Foreign) -> Reminders | AfterTool | None:
    if event == "prompt":
        prompt = payload.get("prompt") or ""
        return Reminders(prompt=prompt[:_PROMPT_CHARACTERS_SENT]) if prompt.strip() else None
    return tool_call(payload, failed=event == "failure")


def _give_up_after(seconds: float) -> None:
    """A thread, since a signal would have to wait for SQLite to return."""
    time.sleep(seconds)
    try:
        os.write(2, f"engram hook: gave up after {seconds:g} s\n".encode())
    finally:
        os._exit(0)


def _payload() -> Foreign:
    given = b"" if os.isatty(0) else sys.stdin.buffer.read(_LONGEST_PAYLOAD + 1)
    if len(given) > _LONGEST_PAYLOAD:
        raise Refused(f"standard input is over the limit of {_LONGEST_PAYLOAD >> 20} MiB")
    try:
        payload = wire.loads(given.removeprefix(b"\xef\xbb\xbf").strip() or b"{}")
    except ValueError as error:
        raise Refused("standard input is not JSON") from error
    if not isinstance(payload, dict):
        raise Refused("standard input is not a JSON object")
    return payload


def _folders(payload: Foreign) -> list[str]:
    return payload.get("workspace_roots") or [payload.get("cwd") or ""]


def _place(payload: Foreign) -> Place | None:
    """Cursor runs its hooks in its own folder, so the working directory comes last."""
    folders = _folders(payload)
    if not folders[0] or os.environ.get("ENGRAM_PROJECT"):
        return current_place()
    return next(filter(None, map(place_of, folders)), None)


def _thread_of(payload: Foreign) -> str:
    return str(next(filter(None, map(payload.get, _CONVERSATION_FIELDS)), ""))


def _conversation(home: Home, payload: Foreign) -> Conversation | None:
    """A subagent knows nothing of what its parent was told."""
    known = _thread_of(payload)
    try:
        return Conversation(home, f"{known}{payload.get('agent_id') or ''}") if known else None
    except OSError:  # a home that cannot be written can still give a brief
        return None


def _brief(home: Home, request: Context, patience: float) -> Framed | None:
    try:
        return client.ask(home, request, timeout=patience)
    except Unavailable as error:
        try:
            return _brief_from_files(home, request, error) if os.path.exists(home.index) else None
        finally:
            launch.autostart(home)  # afterwards, so that the two do not compete for a core


def _brief_from_files(home: Home, request: Context, cause: Unavailable) -> Framed:
    from engram.features import offline

    request.caller = Caller(request.asker)
    brief = offline.untraced(home, request, str(cause))
    if not brief["empty"] and os.fork() == 0:  # the trace takes longer than an agent should wait
        try:
            os.closerange(0, 4096)  # the agent's pipes, and the conversation's lock
            os.setsid()
            from engram.service.tracer import trace_offline

            trace_offline(home, request, brief)
        finally:
            os._exit(0)
    return brief


def _reminders(home: Home, request: Reminders | AfterTool) -> Framed | None:
    try:
        return client.ask(home, request, timeout=None)
    except client.NotRunning:
        launch.autostart(home)
        return None


def _reply(form: str, event: str, text: str) -> str:
    nested = {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}
    replies: dict[str, Foreign] = {
        "nested": nested,
        "copilot": {"additionalContext": text, **nested},  # for the CLI's runtime, and VS Code's
        "cursor": {"additional_context": text},
    }
    if event == "beforeSubmitPrompt":
        replies["cursor"]["continue"] = True
    return wire.dumps(replies[form]) if form in replies else text
