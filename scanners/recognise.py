"""Which source a file that someone imports belongs to, by its shape."""

from __future__ import annotations

import os
from itertools import islice

from scanners import database, files
from scanners.files import Reader
from scanners.sources import (
    antigravity,
    atuin,
    bash,
    claude_code,
    codex,
    copilot,
    fish,
    gemini_cli,
    opencode,
    windsurf,
    zsh,
)
from scanners.sources.cursor import cli, editor, transcripts

_FIRST_LINES = 30
_BY_NAME: dict[str, tuple[str, Reader]] = {
    "bash_history": ("bash", bash.read),
    "zsh_history": ("zsh", zsh.read),
    "zhistory": ("zsh", zsh.read),
    "fish_history": ("fish", fish.read),
    ".jsonl.zst": ("codex", codex.read),
}
_BY_TABLES: dict[tuple[str, ...], tuple[str, Reader]] = {
    ("cursorDiskKV",): ("cursor", editor.read),
    ("ItemTable",): ("cursor", editor.read),
    ("blobs", "meta"): ("cursor", cli.read),
    ("session", "message", "part"): ("opencode", opencode.read),
    ("session_v2", "session_message"): ("opencode", opencode.read),
    ("history", "_sqlx_migrations"): ("atuin", atuin.read),
}
_BY_FIELDS: dict[tuple[str, ...], tuple[str, Reader]] = {
    ("sessionId", "uuid", "message"): ("claude-code", claude_code.read),
    ("timestamp", "type", "payload"): ("codex", codex.read),
    ("id", "timestamp", "instructions"): ("codex", codex.read),
    ("sessionId", "projectHash"): ("gemini-cli", gemini_cli.read),
    ("kind", "v"): ("copilot", copilot.read),
    ("sessionId", "requests"): ("copilot", copilot.read),
    ("step_index", "source"): ("antigravity", antigravity.read),
    ("user_input", "status"): ("windsurf", windsurf.read),
    ("role", "message"): ("cursor", transcripts.read),
}


def source_of(path: str) -> tuple[str, Reader] | None:
    if named := [source for ending, source in _BY_NAME.items() if path.endswith(ending)]:
        return named[0]
    with open(path, "rb") as file:
        is_database = file.read(16) == b"SQLite format 3\0"
    if is_database:
        with database.reading(path) as db:
            return next((s for tables, s in _BY_TABLES.items() if db.tables >= set(tables)), None)
    if files.is_lines(path):
        values = list(islice(files.all_lines(path), _FIRST_LINES))
    elif path.lower().endswith(".json") and os.path.getsize(path) <= files.LARGEST_WHOLE_FILE:
        values = [files.whole_json(path)]
    else:
        return None
    shapes = [value.keys() for value in values if isinstance(value, dict)]
    found = (s for shape in shapes for fields, s in _BY_FIELDS.items() if shape >= set(fields))
    return next(found, None)
