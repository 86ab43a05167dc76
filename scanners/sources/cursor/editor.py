"""`state.vscdb`. It also holds login tokens, so only named keys and fields are read."""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterator
from functools import partial
from typing import Any

import apsw

from buffer.records import Foreign
from scanners import database, files
from scanners.database import Database
from scanners.keys import fingerprint
from scanners.machine import Machine, path_of, workspace_folder
from scanners.records import (
    END_OF_CHAT,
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
from scanners.tools import action, paths_at

_RANK = 2
_PANEL = "workbench.panel.aichat.view.aichat.chatdata"
_SELECTIONS = ("fileSelections", "folderSelections", "selections")
_UNDER = "FROM cursorDiskKV WHERE key >= ?1 || ':' AND key < ?1 || ';'"


def units(machine: Machine) -> Iterator[Unit]:
    for user in machine.editors("Cursor"):
        found = files.matching(user, "globalStorage/state.vscdb", "workspaceStorage/*/state.vscdb")
        yield from files.units(found, read, rank=_RANK, wal=True)


def read(path: str, _: Cursor) -> Iterator[Record]:
    storage, modified = os.path.dirname(path), os.path.getmtime(path)
    with database.reading(path) as db:
        if not db.tables & {"ItemTable", "cursorDiskKV"}:
            yield UNKNOWN
        inline = _item(db, _PANEL).get("tabs", []) + _composers(db, "composer.composerData")
        cwd = workspace_folder(storage)
        yield from each(inline, lambda chat: _messages(chat, _inline_bubbles(chat), cwd))
        keys = (
            db.rows(f"SELECT key {_UNDER}", "composerData") if "cursorDiskKV" in db.tables else []
        )
        folders = _folders(db, os.path.dirname(storage)) if keys else {}
        for (key,) in keys:
            thread = key.partition(":")[2]
            if not (stored := _value(db, key)):
                continue
            # A message changes in place while it streams, and the chat's own row need not.
            sizes = f"SELECT count(*), max(rowid), total(octet_length(value)) {_UNDER}"
            cwd = folders.get(thread)
            stamp = fingerprint(zlib.crc32(stored), db.rows(sizes, f"bubbleId:{thread}"), cwd)
            reader = partial(_read_chat, db, thread, stored, cwd, os.path.dirname(storage))
            yield Unit(f"{path}#{thread}", stamp, reader, modified, rank=_RANK)


def _read_chat(
    db: Database, thread: str, stored: bytes, cwd: str | None, user: str, _: Cursor
) -> Iterator[Record]:
    def records(chat: Foreign) -> Iterator[Record]:
        if chat.get("subagentInfo"):
            return iter([SUBAGENT])
        if not chat.keys() & {"fullConversationHeadersOnly", "conversation"}:
            return iter([UNKNOWN])
        headers = chat.get("fullConversationHeadersOnly") or ()
        found = (_value(db, f"bubbleId:{thread}:{header['bubbleId']}") for header in headers)
        bubbles = _inline_bubbles(chat) if not headers else map(files.parse, found)
        folder = _folder(chat.get("workspaceIdentifier"), user) or cwd
        return _messages(chat | {"composerId": thread}, bubbles, folder)

    return each([files.parse(stored)], records)


def _inline_bubbles(chat: Foreign) -> list[Foreign]:
    return chat.get("conversation") or chat.get("bubbles") or []


def _messages(chat: Foreign, bubbles: Any, cwd: str | None) -> Iterator[Record]:
    thread = chat.get("composerId") or chat["tabId"]
    at = moment(chat.get("createdAt") or chat.get("lastSendTime"))

    def records(bubble: Foreign) -> Iterator[Record]:
        nonlocal at
        sent = bubble.get("createdAt") or (bubble.get("timingInfo") or {}).get("clientRpcSendTime")
        at = moment(sent) or at
        text = text_of(bubble.get("text") or bubble.get("rawText"))
        if bubble["type"] in (1, "user"):
            context = bubble.get("context") or bubble
            attached = [path for name in _SELECTIONS for path in paths_at(context.get(name))]
            simulated = bool(bubble.get("isSimulatedMsg"))
            yield Prompt(text, thread, at=at, cwd=cwd, attached=attached, simulated=simulated)
        elif bubble["type"] in (2, "ai"):
            yield Reply("" if bubble.get("isThought") else text, at)
            yield from _tool(bubble.get("toolFormerData") or {})
        else:
            yield UNKNOWN

    yield from each(bubbles, records)
    yield END_OF_CHAT


def _tool(call: Foreign) -> Iterator[Record]:
    if not call.get("name"):
        return
    raw, params = call.get("rawArgs"), files.parse(call.get("params"))
    arguments = files.parse(raw) or {"input": raw}
    done = action(call["name"], (params if isinstance(params, dict) else {}) | arguments)
    yield done
    result = files.parse(call.get("result")) if done.command or done.asks or done.said else None
    result = result if isinstance(result, dict) else {}
    if "rejected" in (call.get("userDecision"), call.get("status")) or result.get("rejected"):
        yield Failure("", refused=True)
    elif call.get("status") == "error":
        error = files.parse(call.get("error")) or {}
        yield Failure(text_of(error.get("modelVisibleErrorMessage") or call.get("error")))
    elif call.get("status") == "cancelled" and done.changed:
        yield Failure("")
    elif result.get("exitCodeV2") or result.get("exitCode"):
        yield Failure(text_of(result.get("output")))
    else:
        yield Result(result if done.asks else text_of(result.get("output")))


def _folders(db: Database, user: str) -> dict[str, str | None]:
    """The folder of each chat: from each workspace's own list, and since 3.0 from a global one."""
    folders: dict[str, str | None] = {}
    for path in files.matching(user, "workspaceStorage/*/state.vscdb"):
        try:
            with database.reading(path) as workspace:
                listed = _item(workspace, "composer.composerData")
        except (apsw.CorruptError, apsw.NotADBError, OSError):  # reported where it is read itself
            continue
        ids = [chat.get("composerId") for chat in listed.get("allComposers", ())]
        ids += listed.get("selectedComposerIds", ())
        folders |= dict.fromkeys(ids, workspace_folder(os.path.dirname(path)))
    for chat in [*_composers(db, "composer.composerHeaders"), *_header_rows(db)]:
        if folder := _folder(chat.get("workspaceIdentifier"), user):
            folders[chat.get("composerId", "")] = folder
    return folders


def _header_rows(db: Database) -> Iterator[Foreign]:
    """Later versions keep that list in a table. A row names its workspace in one or both ways."""
    if "composerHeaders" not in db.tables:
        return
    columns = "composerId, workspaceId, CAST(value AS BLOB)"
    for thread, workspace, value in db.rows(f"SELECT {columns} FROM composerHeaders"):
        header = files.parse(value)
        named = header.get("workspaceIdentifier") if isinstance(header, dict) else None
        identifier = {"id": workspace} | (named if isinstance(named, dict) else {})
        yield {"composerId": thread, "workspaceIdentifier": identifier}


def _folder(workspace: Foreign | None, user: str) -> str | None:
    if not workspace:
        return None
    uri = workspace.get("uri") or {}
    if isinstance(uri, dict):
        uri = uri.get("external") or uri.get("fsPath") or uri.get("path") or ""
    return path_of(uri) or workspace_folder(f"{user}/workspaceStorage/{workspace.get('id')}")


def _composers(db: Database, key: str) -> list[Foreign]:
    return list(_item(db, key).get("allComposers", ()))


def _item(db: Database, key: str) -> Foreign:
    found = files.parse(_value(db, key, "ItemTable")) if "ItemTable" in db.tables else None
    return found if isinstance(found, dict) else {}


def _value(db: Database, key: str, table: str = "cursorDiskKV") -> bytes:
    return db.value(f"SELECT CAST(value AS BLOB) FROM {table} WHERE key = ?", key) or b""
