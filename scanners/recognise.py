"""Which source a file that someone imports belongs to: by its shape, and among forks its place."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any

from buffer.records import Foreign
from scanners import database, files, stores
from scanners.exports import chatgpt, claude_ai, grok
from scanners.files import Reader
from scanners.records import Record
from scanners.sources import (
    aider,
    amp,
    antigravity,
    atuin,
    bash,
    claude_code,
    cline,
    cline_tasks,
    codex,
    continue_,
    copilot,
    copilot_cli,
    droid,
    fish,
    gemini_cli,
    goose,
    kimi_code,
    kiro,
    local_history,
    nushell,
    openclaw,
    opencode,
    pi,
    powershell,
    qwen_code,
    windsurf,
    zed,
    zsh,
)
from scanners.sources.cursor import cli, editor, transcripts

Source = tuple[str, Reader]


def _one(chat: Callable[[Foreign], Iterator[Record]]) -> Reader:
    return partial(stores.in_file, chat=chat)


_FIRST_LINES = 30
_BY_NAME: dict[str, Source] = {
    "bash_history": ("bash", bash.read),
    "zsh_history": ("zsh", zsh.read),
    "zhistory": ("zsh", zsh.read),
    ".histfile": ("zsh", zsh.read),
    "fish_history": ("fish", fish.read),
    "consolehost_history.txt": ("powershell", powershell.read),
    "code host_history.txt": ("powershell", powershell.read),
    "nushell/history.txt": ("nushell", nushell.read),
    ".jsonl.zst": ("codex", codex.read),
}
# Tables, or columns of them. A text in place of a source names a format that is not read.
_BY_TABLES: dict[str, Source | str] = {
    "cursorDiskKV": ("cursor", editor.read),
    "ItemTable": ("cursor", editor.read),
    "blobs meta": ("cursor", cli.read),
    "session message part": ("opencode", opencode.read),
    "session_v2 session_message": ("opencode", opencode.read),
    "history.command _sqlx_migrations": ("atuin", atuin.read),
    "history.command_line history.start_timestamp": ("nushell", nushell.read_database),
    "threads.data_type": ("zed", zed.read),
    "sessions.working_dir messages.content_json": ("goose", goose.read_database),
    "conversations_v2": ("kiro", kiro.read_database),
    "transcript_events.event_json": ("openclaw", openclaw.read_database),
}
# Fields of a record, in a list its first item, and after `=` a value. The first that fits counts.
_BY_FIELDS: dict[str, Source | str] = {
    "sessionId uuid message.parts": ("qwen-code", qwen_code.read),
    "sessionId uuid message.content": ("claude-code", claude_code.read),
    "timestamp type payload": ("codex", codex.read),
    "id timestamp instructions": ("codex", codex.read),
    "projectHash messages.1.type=qwen": "a session of an early Qwen Code",
    "sessionId projectHash": ("gemini-cli", gemini_cli.read),
    "kind v": ("copilot", copilot.read),
    "sessionId requests": ("copilot", copilot.read),
    "type=session.start data.vscodeVersion": ("copilot", copilot.read_transcript),
    "type=session.start data.sessionId": ("copilot-cli", copilot_cli.read),
    "type=user.message data.content": ("copilot-cli", copilot_cli.read),
    "step_index source": ("antigravity", antigravity.read),
    "user_input status": ("windsurf", windsurf.read),
    "role message": ("cursor", transcripts.read),
    "kind=Prompt data.content": ("kiro", kiro.read),
    "conversation_id history": ("kiro", kiro.read_saved),
    "sessionId history.1.executionId": "a chat of the Kiro editor",
    "executionId chat": "a chat of the Kiro editor",
    "sessionId workspaceDirectory history": ("continue", continue_.read),
    "0.ts 0.type=say": ("cline", cline_tasks.read),
    "version updated_at sessionId messages": ("cline", cline.read),
    "working_dir conversation": ("goose", goose.read_exported),
    "working_dir message_count": ("goose", goose.read),
    "type=session_start id": ("droid", droid.read),
    "v id created messages": ("amp", amp.read),
    "type=session id timestamp": ("pi", pi.read),
    "type=metadata protocol_version created_at": ("kimi-code", kimi_code.read),
    "type=metadata protocol_version": "a log of Kimi CLI, which came before Kimi Code",
    "info.id messages.0.parts": ("opencode", opencode.read_exported),
    "resource entries": (
        "local-history",
        partial(local_history.read, agent="vscode", excluded=lambda _: False),
    ),
    "mapping current_node": ("chatgpt", _one(chatgpt.chat)),
    "uuid chat_messages": ("claude-ai", _one(claude_ai.chat)),
    "conversation.id responses": ("grok", _one(grok.chat)),
    "0.role 0.content": "a list of a model's messages (for Cline, import ui_messages.json)",
}
_CURSORS_KEYS = "SELECT 1 FROM ItemTable WHERE key GLOB '*[Cc]omposer*' OR key GLOB '*ai[Sc]*'"
_MOST_NAMED = 6
_MISSING = object()


def source_of(path: str) -> Source | None:
    found = _identified(path)
    return found if isinstance(found, tuple) else None


def format_of(path: str) -> str | None:
    """What a file is that no source reads, unless it may be meant as Engram's own."""
    if isinstance(found := _identified(path), str):
        return found
    if _is_database(path):
        with database.reading(path) as db:
            return f"a SQLite database with the tables {_listed(sorted(db.tables))}"
    if (records := _first_records(path)) == [None] and not files.is_lines(path):
        return "no valid JSON"
    first = next((value for value in records if isinstance(value, dict)), None)
    if not first or "body" in first or first.keys() & {"text", "type", "role"} == {"text"}:
        return None
    return f"{'JSON Lines' if files.is_lines(path) else 'JSON'} with the fields {_listed([*first])}"


def in_text(path: str) -> Source | None:
    """Histories that their name or first line tells, some of which would pass for documents."""
    lower = path.lower()
    if named := [source for ending, source in _BY_NAME.items() if lower.endswith(ending)]:
        return named[0]
    if lower.endswith(".txt") and "/agent-transcripts/" in path:
        return "cursor", transcripts.read
    if lower.endswith(".md"):
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            if file.read(100).lstrip().startswith(aider.HEADING):
                return "aider", aider.read
    return None


def _identified(path: str) -> Source | str | None:
    if found := in_text(path):
        return found
    if _is_database(path):
        return _in_database(path)
    records = _first_records(path)
    for shape, source in _BY_FIELDS.items():
        if any(all(_has(one, field) for field in shape.split()) for one in records):
            return _fork(source, path, records)
    return None


def _is_database(path: str) -> bool:
    with open(path, "rb") as file:
        return file.read(16) == b"SQLite format 3\0"


def _in_database(path: str) -> Source | str | None:
    with database.reading(path) as db:
        for shape, source in _BY_TABLES.items():
            names = (name.partition(".") for name in shape.split())
            if all(t in db.tables and (not c or c in db.columns(t)) for t, _, c in names):
                if shape == "ItemTable" and not db.value(_CURSORS_KEYS):
                    return "an editor's state with no chats of Cursor's"
                return _fork(source, path, [])
    return None


def _first_records(path: str) -> list[Any]:
    if files.is_lines(path) or ".jsonl.reset." in path:
        return list(islice(files.all_lines(path), _FIRST_LINES))
    if path.lower().endswith(".json") and os.path.getsize(path) <= files.LARGEST_WHOLE_FILE:
        return [files.whole_json(path)]
    return []


def _has(value: Any, field: str) -> bool:
    steps, _, wanted = field.partition("=")
    for step in steps.split("."):
        if isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            value = value.get(step, _MISSING) if isinstance(value, dict) else _MISSING
    return value == wanted if wanted else value is not _MISSING


def _fork(source: Source | str, path: str, records: list[Any]) -> Source | str:
    if isinstance(source, str):
        return source
    name, read = source
    if read is cline_tasks.read:
        placed = (agent for agent, folder in cline_tasks.EXTENSIONS.items() if folder in path)
        is_roos = any(_has(message, "say=checkpoint_saved") for message in records[0])
        return next(placed, "roo" if is_roos else name), read
    if name == "pi":
        is_placed = path.split("/")[-4::2] == ["agents", "sessions"] or "/.openclaw/" in path
        if is_placed or any(
            "openclaw" in str(r.get("customType")) for r in records if _has(r, "id")
        ):
            return "openclaw", openclaw.read
    if read is opencode.read and os.path.basename(path).startswith("kilo"):
        return "kilo", read
    return source


def _listed(names: list[str]) -> str:
    plain = [name for name in names if name.isidentifier() and len(name) < 30]
    return ", ".join(plain[:_MOST_NAMED]) + (" and others" if len(names) > _MOST_NAMED else "")
