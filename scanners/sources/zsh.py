"""zsh's history, plain or extended."""

from __future__ import annotations

import re
from collections.abc import Iterator

from scanners import files
from scanners.commands import WRITTEN_AT_EXIT, command, entries
from scanners.machine import Machine
from scanners.records import Cursor, Record, Unit, moment

_NAMES = (".zsh_history", ".zhistory", ".histfile")
_EXTENDED = re.compile(r": *(\d+):\d+;(.*)", re.DOTALL)
_METAFIED = re.compile(rb"\x83(.)", re.DOTALL)


def units(machine: Machine) -> Iterator[Unit]:
    folders = dict.fromkeys((machine.folder("ZDOTDIR", ""), machine.expanded("")))
    paths = [f"{folder}/{name}" for folder in folders for name in _NAMES]
    return files.units(
        dict.fromkeys([*paths, *machine.history_file("zsh")]), read, delay=WRITTEN_AT_EXIT
    )


def read(path: str, cursor: Cursor) -> Iterator[Record]:
    return entries(path, cursor, lambda entry, _: not entry[-1].endswith(b"\\"), _records)


def _records(lines: list[bytes], path: str) -> Iterator[Record]:
    if lines[-1].endswith(b"\\") or not any(lines):  # the rest is still to be written
        return
    joined = b"\n".join(line.removesuffix(b"\\") for line in lines)
    text = _METAFIED.sub(lambda byte: bytes([byte[1][0] ^ 0x20]), joined).decode(errors="replace")
    if extended := _EXTENDED.fullmatch(text):
        yield command(extended[2], moment(extended[1]), path)
    else:
        yield command(text[1:] if text.startswith("\\:") else text, None, path)
