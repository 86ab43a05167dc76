"""What was done between a command's failure and its next pass."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from buffer import wire
from buffer.records import Document, Memory
from buffer.shell_syntax import only_looks
from engram.index.errors import bare_command
from engram.store import sqlite

if TYPE_CHECKING:
    from engram.recall.reader import Reader

_LONGEST_REPAIR_SECONDS = 2 * 3600
_MOST_BETWEEN = 40  # after more than this, a pass says little about its cause
_MOST_STEPS = 8
_LONGEST_STEP = 200
_INTERRUPTED = ("130", "148")  # Ctrl-C and Ctrl-Z
_FOLLOWING = f"""
SELECT document FROM (
    SELECT later.seq, later.at FROM documents
    CROSS JOIN versions AS failed USING (seq)
    CROSS JOIN versions AS later INDEXED BY versions_project
    WHERE id = ? AND later.project = failed.project AND later.kind IN ('command', 'edit')
    AND later.at BETWEEN failed.at AND failed.at + {_LONGEST_REPAIR_SECONDS}
    AND (later.at, later.seq) > (failed.at, failed.seq)
    AND later.state = 'current' AND later.expires > ?
    ORDER BY later.at, later.seq LIMIT {_MOST_BETWEEN}
) AS following CROSS JOIN documents USING (seq) ORDER BY at, seq
"""


def was_interrupted(command: Memory) -> bool:
    return str(command["data"]["exit"]) in _INTERRUPTED


def steps_after(reader: Reader, failed: Memory) -> list[str] | None:
    """None if the command was not seen to pass in the same folder."""
    if was_interrupted(failed):
        return None
    command, steps = bare_command(failed["text"]), []
    for (stored,) in sqlite.rows(reader.db, _FOLLOWING, failed["id"], time.time()):
        later: Document = wire.loads(stored.encode())
        data = later["data"]
        if later["kind"] == "edit":
            files = data.get("files")
            steps += [f"edit {file}" for file in (files if isinstance(files, list) else ())]
        elif str(data.get("exit", 0)) != "0":
            continue
        elif bare_command(later["text"]) != command:
            steps.append(later["text"])
        elif "exit" in data and data.get("cwd") == failed["data"].get("cwd"):
            return [*steps, later["text"]]
    return None


def worth_telling(steps: list[str], failed: str) -> list[str]:
    """Without repeats, looks around, and the command itself unless it was changed."""
    kept = [step for step in dict.fromkeys(steps) if step != failed and not only_looks(step)]
    if len(kept) > _MOST_STEPS:
        kept[_MOST_STEPS // 2 : 1 - _MOST_STEPS // 2] = [f"… {len(kept) - _MOST_STEPS + 1} more"]
    return [step[:_LONGEST_STEP] for step in kept]
