"""Continue's sessions, from its editor extensions and its CLI."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from buffer.records import Foreign
from scanners import files, stores
from scanners.calls import Calls, refused
from scanners.machine import Machine, path_of
from scanners.records import UNKNOWN, Cursor, Prompt, Record, Reply, Unit, each, text_of


def units(machine: Machine) -> Iterator[Unit]:
    root = f"{machine.folder('CONTINUE_GLOBAL_DIR', '.continue')}/sessions"
    paths = files.matching(root, "*.json")
    return files.units((path for path in paths if path != f"{root}/sessions.json"), read)


def read(path: str, cursor: Cursor) -> Iterator[Record]:
    return stores.in_file(path, cursor, _session)


def _session(session: Foreign) -> Iterator[Record]:
    cwd = path_of(session.get("workspaceDirectory") or "")
    return each(session["history"], partial(_records, Calls(), session["sessionId"], cwd))


def _records(calls: Calls, thread: str, cwd: str | None, item: Foreign) -> Iterator[Record]:
    role, text = item["message"]["role"], text_of(item["message"]["content"])
    if role == "user":
        uris = (one.get("uri") or {} for one in item.get("contextItems") or ())
        attached = [path for uri in uris if (path := path_of(uri.get("value", "")))]
        typed = item.get("editorState")  # in the CLI, without the files that it attaches
        yield Prompt(typed if isinstance(typed, str) else text, thread, cwd=cwd, attached=attached)
    elif role == "assistant":
        yield Reply(text)
        for state in filter(None, item.get("toolCallStates") or [item.get("toolCallState")]):
            call, function = state["toolCallId"], state["toolCall"]["function"]
            yield calls.made(function["name"], function.get("arguments"), call)
            if state["status"] in ("done", "errored", "calling"):
                output = text_of([one.get("content") for one in state.get("output") or ()])
                yield calls.ended(call, output, failed=state["status"] == "errored")
            else:
                yield refused(call)
    elif role not in ("tool", "thinking", "system"):
        yield UNKNOWN
