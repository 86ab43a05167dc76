"""fish's history, which looks like YAML and is not."""

from __future__ import annotations

import re
from collections.abc import Iterator

from scanners import files
from scanners.commands import command, entries
from scanners.machine import Machine
from scanners.records import UNKNOWN, Cursor, Record, Unit, moment

_COMMAND, _WHEN = "- cmd: ", "  when: "
_ESCAPE = re.compile(r"\\([\\n])")


def units(machine: Machine) -> Iterator[Unit]:
    return files.units([f"{machine.data}/fish/fish_history"], read)


def read(path: str, cursor: Cursor) -> Iterator[Record]:
    return entries(path, cursor, lambda _, line: line.startswith(b"- "), _records)


def _records(entry: list[bytes], path: str) -> Iterator[Record]:
    first, *rest = (line.decode(errors="replace") for line in entry)
    when = next((line.removeprefix(_WHEN) for line in rest if line.startswith(_WHEN)), None)
    if not first.startswith(_COMMAND):
        if any(entry):
            yield UNKNOWN
    elif when:  # else it is still being written
        text = _ESCAPE.sub(lambda m: "\n" if m[1] == "n" else "\\", first[len(_COMMAND) :])
        yield command(text, moment(when.strip()), path)
