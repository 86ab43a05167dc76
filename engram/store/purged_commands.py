"""Keeping a purged command from coming back out of a shell's history, in any home.

What the hook recorded has no key, so its own tombstone cannot stop that line, and it stays local
with the command. So a purge also writes a *command tombstone*, of no real memory, which travels
like any other. Its `keys` are made from 32 bits of each text, too few to give the text back.
"""

from __future__ import annotations

import zlib
from collections.abc import Iterable

import apsw

from buffer import clock
from buffer.events import key_id, new_event
from buffer.records import Body, Document, Event
from engram.store import memory_ids, sqlite
from engram.store.log import Log
from scanners.commands import command_key
from scanners.sources import SHELLS

_MARK = key_id(None, "barred commands")[:16]  # stored as the start of `memory`, for the index
IS_COMMAND_TOMBSTONE = f"memory BETWEEN '{_MARK}' AND '{_MARK}g'"
SAME_SECONDS = 2  # a history file and the hook each read the clock for themselves


class PurgedCommands:
    def __init__(self, log: apsw.Connection) -> None:
        keys = "SELECT value, time FROM events, json_each(body, '$.keys') WHERE"
        self._since: dict[str, str] = dict(
            sqlite.rows(log, f"{keys} {IS_COMMAND_TOMBSTONE} ORDER BY time")
        )

    def __bool__(self) -> bool:
        return bool(self._since)

    def keep_out(self, text: str, at: float | None) -> bool:
        """Whether a line of history ran before its text was purged. A later run is a new memory."""
        purged = self._since.get(text_key(checksum(text)))
        return bool(purged and (not at or at < clock.seconds(purged) or self._has_run(text, at)))

    def cover(self, memory: Body | Document) -> bool:
        """Whether a scan stored the very run that was purged. Other runs are other memories."""
        if memory.get("source") not in SHELLS or not memory.keys() >= {"text", "at"}:
            return False
        text = memory["text"]
        return text_key(checksum(text)) in self._since and (
            memory.get("key") == command_key(text, None)
            or self._has_run(text, clock.seconds(memory["at"]))
        )

    def lacking(self, commands: Iterable[Body]) -> list[Event]:
        """The tombstone, if it takes one, for commands that are being purged."""
        keys = set()
        for body in commands:
            crc = checksum(body["text"])
            run = _run_key(crc, int(clock.seconds(body["at"])) if "at" in body else body["memory"])
            if run not in self._since and not self.cover(body):
                keys |= {run, text_key(crc)}
        return [command_tombstone(keys)] if keys else []

    def _has_run(self, text: str, at: float) -> bool:
        seconds = range(int(at) - SAME_SECONDS, int(at) + SAME_SECONDS + 1)
        return any(_run_key(checksum(text), second) in self._since for second in seconds)


async def any_purged(log: Log) -> bool:
    return bool(await memory_ids.starting_with(log, _MARK))


def command_tombstone(keys: Iterable[str]) -> Event:
    body: Body = {"targets": [], "whole": True, "keys": sorted(keys)}
    return new_event("purged", {"memory": _MARK + key_id(None, str(body["keys"]))[:16], **body})


def checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode()):08x}"


def text_key(crc: str) -> str:
    return key_id(_MARK, crc)


def _run_key(crc: str, run: int | str) -> str:
    return key_id(_MARK, f"{crc}/{run}")
