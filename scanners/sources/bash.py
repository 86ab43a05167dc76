"""bash's history: a command a line, or after a `#time` line all up to the next."""

from __future__ import annotations

import re
from collections.abc import Iterator

from scanners import files
from scanners.commands import WRITTEN_AT_EXIT, command, entries
from scanners.machine import Machine
from scanners.records import Cursor, Record, Unit, moment

_MOST_LINES = 40
_TIME = re.compile(rb"#\d{9,10}")


def units(machine: Machine) -> Iterator[Unit]:
    paths = [machine.expanded(".bash_history"), *machine.history_file("bash")]
    return files.units(dict.fromkeys(paths), read, delay=WRITTEN_AT_EXIT)


def read(path: str, cursor: Cursor) -> Iterator[Record]:
    return entries(path, cursor, _opens_entry, _records)


def _records(lines: list[bytes], path: str) -> Iterator[Record]:
    started = moment(lines.pop(0)[1:].decode()) if _TIME.fullmatch(lines[0]) else None
    # A shell that keeps no times appends its lines to the last entry of one that does.
    whole = [b"\n".join(lines)] if len(lines) <= _MOST_LINES else lines
    for number, text in enumerate(filter(None, whole)):
        yield command(text.decode(errors="replace"), None if number else started, path)


def _opens_entry(entry: list[bytes], line: bytes) -> bool:
    return not _TIME.fullmatch(entry[0]) or _TIME.fullmatch(line) is not None
