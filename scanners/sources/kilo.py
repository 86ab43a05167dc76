"""Kilo Code's sessions, written as OpenCode's, and its older tasks, written as Cline's."""

from __future__ import annotations

from collections.abc import Iterator

from scanners import files
from scanners.machine import Machine
from scanners.records import Unit
from scanners.sources import cline_tasks, opencode


def units(machine: Machine) -> Iterator[Unit]:
    databases = files.matching(f"{machine.data}/kilo", "kilo*.db")
    yield from files.units(databases, opencode.read, wal=True)
    yield from cline_tasks.units(machine, "kilo")
