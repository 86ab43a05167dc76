"""PSReadLine's history: no times, and a backtick ends each line that a command goes on from."""

from __future__ import annotations

from collections.abc import Iterator

from scanners import files
from scanners.commands import command, entries
from scanners.machine import Machine
from scanners.records import Cursor, Record, Unit


def units(machine: Machine) -> Iterator[Unit]:
    windows = machine.applications("Microsoft/Windows/PowerShell")
    for folder in (f"{machine.data}/powershell", *windows):
        yield from files.units(files.matching(f"{folder}/PSReadLine", "*_history.txt"), read)


def read(path: str, cursor: Cursor) -> Iterator[Record]:
    return entries(path, cursor, lambda entry, _: not entry[-1].endswith(b"`"), _records)


def _records(lines: list[bytes], path: str) -> Iterator[Record]:
    text = b"\n".join(line.removesuffix(b"`") for line in lines)
    if text and not lines[-1].endswith(b"`"):  # else it is still being written
        yield command(text.decode(errors="replace"), None, path)
