"""OpenCode's sessions: a tree of JSON files, or either generation of its database."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from buffer.records import Foreign
from scanners import database, files
from scanners.database import Database
from scanners.keys import fingerprint
from scanners.machine import Machine
from scanners.records import (
    INJECTED,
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

_SIZE = "count(*), total(octet_length(data)), max(time_created)"
_BY_PERSON = "The following tool was executed by the user"


def units(machine: Machine) -> Iterator[Unit]:
    root = f"{machine.data}/opencode"
    yield from files.units(files.matching(root, "opencode*.db"), read, wal=True)
    for folder in files.matching(f"{root}/storage/message", "*"):
        yield in_tree(folder)


def in_tree(folder: str) -> Unit:
    messages = files.matching(folder, "*.json")
    stamp = fingerprint(*map(files.stamp_of, [*messages, *_parts(folder, messages[-1:])]))
    return Unit(folder, stamp, partial(_read_tree, folder, messages), os.path.getmtime(folder))


def read_exported(path: str, _: Cursor) -> Iterator[Record]:
    exported = files.whole_json(path)
    records = partial(_records, exported["info"]["id"], exported["info"].get("directory"))
    return _attributed(each(exported["messages"], lambda one: records(one["info"], one["parts"])))


def read(path: str, _: Cursor) -> Iterator[Record]:
    with database.reading(path) as db:
        if not db.tables & {"session", "session_v2"}:
            yield UNKNOWN
        done = set()
        # After an upgrade the old tables stay, frozen, and their rows are copied with their ids.
        for sessions, tables, rank in (
            ("session_v2", ("session_message",), 2),
            ("session", ("message", "part"), 1),
        ):
            if not db.tables >= {sessions, *tables}:
                continue
            rows = db.rows(f"SELECT id, parent_id, directory FROM {sessions}")
            ids = {row[0] for row in rows}
            for thread, parent, cwd in rows:
                sizes = [
                    db.rows(f"SELECT {_SIZE} FROM {t} WHERE session_id = ?", thread) for t in tables
                ]
                if thread not in done and sizes[0][0][0]:
                    done.add(thread)
                    reader = partial(_read_session, db, thread, cwd, rank, parent in ids)
                    modified = os.path.getmtime(path)
                    yield Unit(f"{path}#{thread}", fingerprint(sizes), reader, modified, rank=rank)


def _read_session(
    db: Database, thread: str, cwd: str, generation: int, is_child: bool, _: Cursor
) -> Iterator[Record]:
    if is_child:
        return iter([SUBAGENT])
    if generation == 2:
        columns, order = "type FROM session_message", "seq"
    else:
        columns, order = "NULL FROM message", "time_created, id"
    rows = db.rows(
        f"SELECT id, time_created, data, {columns} WHERE session_id = ? ORDER BY {order}", thread
    )
    part_ids = defaultdict(list)
    if generation == 1:
        listing = "SELECT message_id, id FROM part WHERE session_id = ? ORDER BY id"
        for message, part in db.rows(listing, thread):
            part_ids[message].append(part)

    def records(row: tuple[str, int, str, str | None]) -> Iterator[Record]:
        message = files.parse(row[2]) | {"id": row[0], "time": {"created": row[1]}}
        if generation == 2:
            parts = message.get("content") or [{"type": "text", "text": message.get("text")}]
            return _records(thread, cwd, message | {"role": row[3]}, parts)
        found = (db.value("SELECT data FROM part WHERE id = ?", id_) for id_ in part_ids[row[0]])
        return _records(thread, cwd, message, list(map(files.parse, found)))

    return _attributed(each(rows, records))


def _parts(folder: str, messages: list[str]) -> list[str]:
    storage = os.path.dirname(os.path.dirname(folder))
    ids = (os.path.basename(path).removesuffix(".json") for path in messages)
    return [path for id_ in ids for path in files.matching(f"{storage}/part/{id_}", "*.json")]


def _read_tree(folder: str, paths: list[str], _: Cursor) -> Iterator[Record]:
    storage, thread = os.path.dirname(os.path.dirname(folder)), os.path.basename(folder)
    described = files.matching(f"{storage}/session", f"*/{thread}.json")
    session = files.side_file(described[0]) if described else {}
    if os.path.isdir(f"{storage}/message/{session.get('parentID')}"):
        return iter([SUBAGENT])
    messages = {path: files.side_file(path) for path in paths}

    def records(path: str) -> Iterator[Record]:
        parts = [files.side_file(part) for part in _parts(folder, [path])]
        return _records(thread, session.get("directory"), messages[path], parts)

    in_order = sorted(paths, key=lambda path: messages[path].get("time", {}).get("created", 0))
    return _attributed(each(in_order, records))


def _attributed(records: Iterator[Record]) -> Iterator[Record]:
    """A command typed after `!` is written as the agent's, after a message that says otherwise."""
    by_person = False
    for record in records:
        if isinstance(record, Prompt):
            by_person = record.text == _BY_PERSON
            yield INJECTED if by_person else record
            continue
        if isinstance(record, Action) and by_person:
            record.by_person, by_person = True, False
        yield record


def _records(
    thread: str, cwd: str | None, message: Foreign, parts: list[Foreign]
) -> Iterator[Record]:
    role, at = message["role"], moment(message["time"]["created"])
    said = [part for part in parts if not (part.get("synthetic") or part.get("ignored"))]
    if role == "user":
        text = _BY_PERSON if text_of(parts) == _BY_PERSON else text_of(said)
        yield Prompt(text, thread, message["id"], at, cwd)
    elif role == "shell":
        yield Action(command=message["command"], by_person=True)
    elif role == "compaction" or message.get("summary") is True:
        yield SUMMARY
    elif role != "assistant":
        yield INJECTED if role in ("synthetic", "system") else UNKNOWN
    else:
        for part in said:
            if part.get("type") != "tool":
                yield Reply(text_of(part), at)
                continue
            state = part["state"]
            yield action(part.get("tool") or part["name"], state.get("input"))
            if error := state.get("error"):
                yield Failure(text_of(error if isinstance(error, str) else error.get("message")))
            elif (about := state.get("metadata") or {}).get("exit"):
                yield Failure(text_of(state.get("output")))
            else:
                yield Result(about if about.get("answers") else state.get("output") or "")
