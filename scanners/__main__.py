"""A scheduled scan: the daemon's child, which yields the processor and ends with its parent."""

from __future__ import annotations

import os
import sys
import threading

from buffer.cli.command import run_program
from buffer.home import Home


def _end_with_the_daemon() -> None:
    os.read(0, 1)  # returns when the daemon's end of the pipe closes, however it died
    os._exit(1)


def _main() -> int:
    os.nice(10)
    threading.Thread(target=_end_with_the_daemon, daemon=True).start()
    from scanners import schedule
    from scanners.scan import scan

    home = Home(sys.argv[1])
    scan(home, schedule.read(home), on_wait=lambda: sys.exit(0))
    return 0


if __name__ == "__main__":
    run_program("scan", _main)
