"""What the readers of shell history share."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator

from buffer.capture import command_fields
from scanners import files, wording
from scanners.keys import fingerprint
from scanners.records import Cursor, Fields, Item, Record, Skip

WRITTEN_AT_EXIT = 86_400  # how long a shell is taken to hold its history back
_LONGEST_COMMAND = 16_000
_LONGEST_LINE = 1 << 20


def command(
    text: str,
    started: float | None,
    pointer: str,
    *,
    exit_code: int | None = None,
    duration: float | None = None,
    cwd: str | None = None,
) -> Record:
    """A line without a time is kept once, however often it was typed."""
    if len(text) > _LONGEST_COMMAND:
        return Skip("over a limit")
    text = wording.masked(text).rstrip()
    data = command_fields(text, ttl=None, exit_code=exit_code, duration=duration, cwd=cwd)["data"]
    data["pointer"], key = pointer, command_key(text, started)
    fields = Fields(kind="command", key=key, agent="user", text=text, data=data)
    # History rounds a time down to its second, in any part of which a pause may have begun.
    span = (started, int(started) + 1.0 if started % 1 == 0 else started) if started else None
    return Item(fields, span, cwd, worth=bool(cwd))


def command_key(text: str, started: float | None) -> str:
    return f"command/{fingerprint(text, int(started or 0))}"


def entries(
    path: str,
    cursor: Cursor,
    opens_entry: Callable[[list[bytes], bytes], bool],
    records: Callable[[list[bytes], str], Iterable[Record]],
) -> Iterator[Record]:
    """The `records` of each entry's lines, from the last entry seen.

    `opens_entry` gets the entry so far and the next line.
    """
    with open(path, "rb") as file:
        size = os.fstat(file.fileno()).st_size
        files.resume(file, cursor)
        start = offset = file.tell()
        entry: list[bytes] = []
        while line := file.readline(_LONGEST_LINE):
            if not line.endswith(b"\n") and len(line) < _LONGEST_LINE:
                yield Skip("last line not ended yet")
                break
            content = line.rstrip(b"\r\n").removeprefix(b"" if offset else b"\xef\xbb\xbf")
            if entry and opens_entry(entry, content):
                yield from records(entry, path)
                entry, start = [], offset
            entry.append(content)
            offset += len(line)
        if entry:
            yield from records(entry, path)
        files.mark(file, cursor, start, size)
