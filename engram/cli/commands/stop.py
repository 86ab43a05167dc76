"""`engram stop`"""

from __future__ import annotations

from buffer.cli.command import JSON, Args, Command
from buffer.home import Home
from engram.cli import groups, shared
from engram.daemon import process


def stop(args: Args) -> None:
    status = "stopped" if process.stop(Home()) else "not running"
    shared.output(args, {"running": False, "status": status}, status)


COMMAND = Command(
    "Stop the daemon. Writes are buffered until a command that needs it starts it again.",
    stop,
    options=[JSON],
    example="engram stop",
    group=groups.OPERATE,
)
