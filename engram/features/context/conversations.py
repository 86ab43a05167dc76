"""What hooks have already told each conversation. A file holds ids and a time, never any text."""

from __future__ import annotations

import fcntl
import os
import time

from buffer import durable, spool, wire
from buffer.typed import TypedDict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from buffer.home import Home

_VERSION = 1
_KEPT_SECONDS = 90 * 86_400
_SAME_START_SECONDS = 10
_LOST = "lost"


class _Record(TypedDict):
    v: int
    hook: str
    event: str
    at: float
    ids: list[str]


class Conversation:
    """Locked until the process ends, so that two hooks fired by one event take turns."""

    def __init__(self, home: Home, conversation_id: str) -> None:
        name = "".join(c if c.isascii() and c.isalnum() else "-" for c in conversation_id[-120:])
        if home.holds_redacted([conversation_id, name]):
            from buffer.events import key_id

            name = key_id(None, name)
        durable.make_folder(_folder(home))
        path = os.path.join(_folder(home), f"{name}.jsonl")
        self._file = os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
        fcntl.flock(self._file, fcntl.LOCK_EX)
        lines = os.read(self._file, os.fstat(self._file).st_size).splitlines()
        self._records = list(filter(None, map(_record, lines)))

    def seen(self) -> list[str]:
        told: set[str] = set()
        for record in self._records:
            told = set() if record["event"] == _LOST else told.union(record["ids"])
        return list(told)

    def start_over(self, hook: str) -> None:
        """The agent has lost what it was told, as in a compaction."""
        self.record(hook, _LOST, [])

    def just_started_by_another(self, hook: str) -> bool:
        """Cursor and VS Code run Claude Code's hooks as well as their own."""
        return any(
            record["event"] == "start"
            and record["hook"] != hook
            and abs(time.time() - record["at"]) < _SAME_START_SECONDS
            for record in self._records
        )

    def record(self, hook: str, event: str, ids: list[str]) -> None:
        line = _Record(v=_VERSION, hook=hook, event=event, at=time.time(), ids=ids)
        os.write(self._file, f"\n{wire.dumps(line)}".encode())


def sweep(home: Home) -> None:
    for path in spool.files_in(_folder(home)):
        if os.stat(path).st_mtime < time.time() - _KEPT_SECONDS:
            durable.remove(path)


def clear_redacted(home: Home) -> None:
    for path in spool.files_in(_folder(home)):
        if home.holds_redacted(os.path.basename(path)):
            durable.remove(path)


def _record(line: bytes) -> _Record | None:
    try:
        record: _Record = wire.loads(line)
    except ValueError:  # cut short by a crash, which at worst repeats a memory
        return None
    return record if isinstance(record, dict) and record.get("v") == _VERSION else None


def _folder(home: Home) -> str:
    return home.path("conversations")
