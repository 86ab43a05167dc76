"""The home folder: can it be written, is it private, is there room."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator

from buffer import durable
from buffer.home import Home
from engram.cli.checks import Finding, passed
from engram.service.registry import problem

_LITTLE_ROOM = 100_000_000


def check(home: Home) -> Iterator[Finding]:
    probe = home.path("doctor.probe")
    try:
        durable.write_file(probe, b"probe")
        durable.remove(probe)
    except OSError as error:
        remedy = "free some space, mend its permissions, or set ENGRAM_HOME to another folder"
        yield problem(f"{home.root} cannot be written: {error.strerror}", remedy, failing=True)
        return
    if os.stat(home.root).st_mode & 0o077:
        yield problem(f"other users can open {home.root}", f"run `chmod 700 {home.root}`")
    elif (free := shutil.disk_usage(home.root).free) < _LITTLE_ROOM:
        yield problem(f"only {free / 1e6:.0f} MB are free at {home.root}", "free some space")
    else:
        yield passed(f"{home.root} is private and can be written")
