"""The threads of Zed's own agent: a compressed document in each row of a database."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import partial
from typing import Any

from buffer.records import Foreign
from scanners import database, files, stores
from scanners.calls import Calls, refused
from scanners.database import Database
from scanners.machine import Machine, path_of
from scanners.records import (
    INJECTED,
    SUBAGENT,
    SUMMARY,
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

_DENIED = ("Permission to run tool denied by user", "Tool canceled by user")


def units(machine: Machine) -> Iterator[Unit]:
    flatpak = f"{machine.home}/.var/app/dev.zed.Zed/data/zed"
    folders = [f"{machine.data}/zed", flatpak, *machine.applications("Zed")]
    return files.units([f"{folder}/threads/threads.db" for folder in folders], read, wal=True)


def read(path: str, _: Cursor) -> Iterator[Record]:
    with database.reading(path) as db:
        if "threads" not in db.tables:
            yield UNKNOWN
            return
        later = db.columns_or_null("threads", "created_at", "folder_paths")
        for thread, updated, created, folders in db.rows(
            f"SELECT id, updated_at, {later} FROM threads"
        ):
            chat = partial(_thread, db, thread, folders)
            unit = stores.in_database(path, thread, updated, chat, moment(updated))
            unit.began = moment(created) or 0
            yield unit


def _thread(db: Database, thread: str, folders: str | None) -> Iterator[Record]:
    ((form, data),) = db.rows("SELECT data_type, data FROM threads WHERE id = ?", thread)
    document = stores.unpacked(data) if form == "zstd" else files.parse(data)
    if document.get("subagent_context"):
        return iter([SUBAGENT])
    trees = (document.get("initial_project_snapshot") or {}).get("worktree_snapshots") or ()
    roots = folders.split("\n") if folders else [tree["worktree_path"] for tree in trees]
    return each(document["messages"], _Thread(thread, roots).records)


class _Thread:
    """A request is named by its words: Zed gives it a new id when it converts an old thread."""

    def __init__(self, thread: str, roots: list[str]) -> None:
        self._thread, self._calls = thread, Calls()
        self._roots = {os.path.basename(root): root for root in roots}
        self._cwd = next(iter(roots), None)

    def records(self, message: Any) -> Iterator[Record]:
        if message == "Resume":
            yield INJECTED
        elif "User" in message:
            yield self._prompt(message["User"]["content"])
        elif "Agent" in message:
            for block in message["Agent"]["content"]:
                if "ToolUse" in block:
                    yield self._made(block["ToolUse"])
                elif "Text" in block:
                    yield Reply(text_of(block["Text"]))
            yield from map(self._ended, message["Agent"]["tool_results"].values())
        elif "Compaction" in message:
            yield SUMMARY
        else:
            yield from self._older(message)

    def _older(self, message: Foreign) -> Iterator[Record]:
        text = text_of(message["segments"])
        if message["role"] == "assistant":
            yield Reply(text)
        elif text and message["role"] == "user" and not message.get("is_hidden"):
            yield Prompt(text, self._thread, cwd=self._cwd)
        yield from map(self._made, message.get("tool_uses") or ())
        yield from map(self._ended, message.get("tool_results") or ())

    def _prompt(self, blocks: list[Foreign]) -> Prompt:
        text, attached = "", []
        for block in blocks:
            if "Mention" in block and (path := _mentioned(block["Mention"]["uri"])):
                attached.append(path)
                text += f"@{os.path.basename(path)}"
            text += block.get("Text", "")
        return Prompt(text, self._thread, cwd=self._cwd, attached=attached)

    def _made(self, call: Foreign) -> Record:
        given = files.parse(call.get("raw_input")) or call["input"]
        placed = {"path": given.get("path"), "cwd": given.get("cd")}
        given = given | {name: self._whole(path) for name, path in placed.items() if path}
        return self._calls.made(call["name"], given, call["id"])

    def _whole(self, path: str) -> str:
        """A tool's path starts with the name of one of the project's folders."""
        first, slash, rest = path.partition("/")
        return self._roots.get(first, first) + slash + rest

    def _ended(self, result: Foreign) -> Record:
        call, content = result["tool_use_id"], result["content"]
        blocks = content if isinstance(content, list) else [content]
        output = text_of([one.get("Text") if isinstance(one, dict) else one for one in blocks])
        if result["is_error"] and output.startswith(_DENIED):
            return refused(call)
        return self._calls.ended(call, output, failed=result["is_error"])


def _mentioned(uri: str | Foreign) -> str | None:
    if isinstance(uri, str):
        return path_of(uri)
    (about,) = uri.values()
    return about.get("abs_path") if isinstance(about, dict) else None
