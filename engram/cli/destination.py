"""The file that a backup or an export is written to."""

from __future__ import annotations

import os
import signal
import sys

from buffer.errors import Refused, UsageError
from buffer.home import Home


def checked(typed: str, home: Home, *, force: bool) -> str:
    path = os.path.realpath(typed)
    if typed == "-" or (os.path.exists(path) and not os.path.isfile(path)):
        raise UsageError("give a file's name: the file takes it only once it is whole")
    if path.startswith(os.path.realpath(home.root) + os.sep):
        raise Refused("a copy inside the home would be lost with it; choose another folder")
    if not os.path.isdir(os.path.dirname(path)):  # such as a disk that is not mounted
        raise Refused(f"there is no folder {os.path.dirname(path)}")
    if os.path.exists(path) and not force:
        raise Refused(f"{path} exists; choose another name, or add --force to replace it")
    return path


def tidy_up_when_stopped() -> None:
    """Leave by an exception, so that a partial file is removed. `nohup` still holds."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, lambda caught, _: sys.exit(128 + caught))
