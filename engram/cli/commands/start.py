"""`engram start`"""

from __future__ import annotations

from buffer.api.upkeep import Ping
from buffer.cli.command import JSON, Args, Command
from engram.cli import groups, shared


def start(args: Args) -> None:
    shared.output(args, shared.do(Ping()), lambda daemon: f"running (pid {daemon['pid']})")


COMMAND = Command(
    "Start the daemon, and wait until it answers.",
    start,
    options=[JSON],
    example="engram start",
    group=groups.OPERATE,
)
