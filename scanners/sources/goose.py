"""Goose's sessions: in its database, in the files from before that, or exported."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from buffer.records import Foreign
from scanners import database, files, stores
from scanners.calls import Calls, refused
from scanners.database import Database
from scanners.machine import Machine
from scanners.records import (
    INJECTED,
    SUBAGENT,
    UNKNOWN,
    Cursor,
    Prompt,
    Record,
    Reply,
    Unit,
    each,
    moment,
    text_of,
)

_DECLINED = ("The user has declined to run this tool", "Let the user know the tool call was skip")


def units(machine: Machine) -> Iterator[Unit]:
    moved = machine.variables.get("GOOSE_PATH_ROOT")
    root = f"{machine.expanded(moved)}/data" if moved else f"{machine.data}/goose"
    yield from files.units([f"{root}/sessions/sessions.db"], read_database, wal=True)
    yield from files.units(files.matching(f"{root}/sessions", "*.jsonl"), read)


def read(path: str, cursor: Cursor) -> Iterator[Record]:
    def logged(lines: Iterator[Foreign]) -> Iterator[Record]:
        session = next(lines, {"working_dir": None})
        return _session(session.get("id") or Path(path).stem, session["working_dir"], lines)

    cursor.repeats = {}  # the first line is written anew with every message
    return each([files.all_lines(path)], logged)


def read_exported(path: str, cursor: Cursor) -> Iterator[Record]:
    return stores.in_file(
        path, cursor, lambda one: _session(one["id"], one["working_dir"], one["conversation"])
    )


def read_database(path: str, _: Cursor) -> Iterator[Record]:
    with database.reading(path) as db:
        if not db.tables >= {"sessions", "messages"}:
            yield UNKNOWN
            return
        listing = f"SELECT id, working_dir, {db.columns_or_null('sessions', 'session_type')}"
        for thread, cwd, kind in db.rows(f"{listing} FROM sessions"):
            state = db.rows("SELECT count(*), max(id) FROM messages WHERE session_id = ?", thread)
            yield stores.in_database(path, thread, state, partial(_stored, db, thread, cwd, kind))


def _stored(db: Database, thread: str, cwd: str, kind: str | None) -> Iterator[Record]:
    if kind in ("sub_agent", "hidden"):
        return iter([SUBAGENT])
    columns = (
        f"role, created_timestamp, content_json, {db.columns_or_null('messages', 'metadata_json')}"
    )
    rows = db.rows(f"SELECT {columns} FROM messages WHERE session_id = ? ORDER BY id", thread)
    messages = (
        {"role": role, "created": at, "content": files.parse(said), "metadata": files.parse(about)}
        for role, at, said, about in rows
    )
    return _session(thread, cwd, messages)


def _session(thread: str, cwd: str | None, messages: Iterable[Foreign]) -> Iterator[Record]:
    return each(messages, partial(_records, Calls(), thread, cwd))


def _records(calls: Calls, thread: str, cwd: str | None, message: Foreign) -> Iterator[Record]:
    if (message.get("metadata") or {}).get("userVisible") is False:
        yield INJECTED
        return
    text, at = text_of(message["content"]), moment(message["created"])
    if message["role"] == "assistant":
        yield Reply(text, at)
    elif text:  # a session's id is a date and a count, which another machine has too
        yield Prompt(text, thread, at=at, cwd=cwd, origin=f"{thread}/{at}")
    for block in message["content"]:
        if block["type"] == "toolRequest" and (call := block["toolCall"].get("value")):
            yield calls.made(call["name"].rpartition("__")[2], call.get("arguments"), block["id"])
        elif block["type"] == "toolResponse":
            yield _ended(calls, block["id"], block["toolResult"])


def _ended(calls: Calls, call: str, result: Foreign) -> Record:
    value = result.get("value") or {}
    value = value if isinstance(value, dict) else {"content": value}
    output = text_of(result.get("error") or value.get("content"))
    if output.startswith(_DECLINED):
        return refused(call)
    return calls.ended(call, output, failed=result.get("error") or value.get("isError"))
