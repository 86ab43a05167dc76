"""Kiro CLI's chats: a log of messages, or a state in its database, which `/save` also writes."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from buffer.records import Foreign
from scanners import database, files, stores
from scanners.calls import Calls, refused
from scanners.database import Database
from scanners.machine import Machine
from scanners.records import (
    SUMMARY,
    UNKNOWN,
    Cursor,
    Prompt,
    Record,
    Remark,
    Reply,
    Unit,
    each,
    moment,
    text_of,
)

_DENIED = "I deny this tool request."  # which the program says in the person's name
_STATE = "SELECT value FROM conversations_v2 WHERE conversation_id = ? ORDER BY updated_at DESC"


def units(machine: Machine) -> Iterator[Unit]:
    yield from files.units(files.matching(f"{machine.home}/.kiro/sessions/cli", "*.jsonl"), read)
    folders = [f"{machine.data}/kiro-cli", *machine.applications("kiro-cli")]
    yield from files.units([f"{one}/data.sqlite3" for one in folders], read_database, wal=True)


def read(path: str, cursor: Cursor) -> Iterator[Record]:
    session = files.side_file(str(Path(path).with_suffix(".json")))
    records = partial(_logged, Calls(), Path(path).stem, session.get("cwd"))
    return each(files.new_lines(path, cursor, {}), records)


def read_database(path: str, _: Cursor) -> Iterator[Record]:
    with database.reading(path) as db:
        if "conversations_v2" not in db.tables:
            yield UNKNOWN
            return
        listing = "SELECT conversation_id, max(updated_at) FROM conversations_v2 GROUP BY 1"
        for thread, updated in db.rows(listing):
            chat = partial(_stored, db, thread)
            yield stores.in_database(path, thread, updated, chat, moment(updated))


def read_saved(path: str, cursor: Cursor) -> Iterator[Record]:
    return stores.in_file(path, cursor, _state)


def _logged(calls: Calls, thread: str, cwd: str | None, line: Foreign) -> Iterator[Record]:
    kind, data = line["kind"], line.get("data") or {}
    blocks = [(block["kind"], block["data"]) for block in data.get("content") or ()]
    text = text_of([content for name, content in blocks if name == "text"])
    if kind == "Prompt":
        at = moment((data.get("meta") or {}).get("timestamp"))
        yield Prompt(text, thread, data.get("message_id"), at, cwd)
    elif kind == "AssistantMessage":
        yield Reply(text)
        for call in (content for name, content in blocks if name == "toolUse"):
            yield calls.made(call["name"], call.get("input"), call["toolUseId"])
    elif kind == "ToolResults":
        for result in (content for name, content in blocks if name == "toolResult"):
            outputs = [block["data"] for block in result["content"]]
            yield _ended(calls, result["toolUseId"], outputs, result.get("status"))
    else:
        yield SUMMARY if kind == "Compaction" else UNKNOWN


def _stored(db: Database, thread: str) -> Iterator[Record]:
    return _state(files.parse(db.value(_STATE, thread)))


def _state(state: Foreign) -> Iterator[Record]:
    return each(state["history"], partial(_turn, Calls(), state["conversation_id"]))


def _turn(calls: Calls, thread: str, turn: Foreign) -> Iterator[Record]:
    user = turn["user"]
    ((kind, content),) = user["content"].items()
    for result in content.get("tool_use_results") or ():
        call = result["tool_use_id"]
        outputs = [value for block in result["content"] for value in block.values()]
        is_cancelled = kind == "CancelledToolUses"
        yield refused(call) if is_cancelled else _ended(calls, call, outputs, result["status"])
    text, at = text_of(content.get("prompt")), moment(user.get("timestamp"))
    if kind == "Prompt":
        about = (user.get("env_context") or {}).get("env_state") or {}
        id_ = f"{thread}/{at}" if at else None
        yield Prompt(text, thread, id_, at, about.get("current_working_directory"))
    elif text and not text.startswith((_DENIED, "The user interrupted")):
        yield Remark(text)
    (answer,) = turn["assistant"].values()
    yield Reply(text_of(answer["content"]), at)
    for call in answer.get("tool_uses") or ():
        yield calls.made(call["name"], call.get("args"), call["id"])


def _ended(calls: Calls, call: str, outputs: list[object], status: str | None) -> Record:
    texts, failed = [], status in ("error", "Error")
    for output in outputs:
        if isinstance(output, dict):  # of a command
            texts += [output.get("stdout"), output.get("stderr")]
            failed |= str(output.get("exit_status", 0)).split()[-1] != "0"
        elif isinstance(output, str):
            texts.append(output)
    return calls.ended(call, text_of(texts), failed=failed)
