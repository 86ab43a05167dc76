"""Roo Code's tasks, which are written as Cline's."""

from __future__ import annotations

from collections.abc import Iterator

from scanners.machine import Machine
from scanners.records import Unit
from scanners.sources import cline_tasks


def units(machine: Machine) -> Iterator[Unit]:
    return cline_tasks.units(machine, "roo")
