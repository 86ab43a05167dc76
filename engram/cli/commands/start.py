"""`engram start`"""

from __future__ import annotations

from buffer.cli.command import JSON, Command
from buffer.wire import Json
from engram.cli import groups, shared


def start(args: Json) -> None:
    shared.output(args, shared.do("ping"), lambda daemon: f"running (pid {daemon['pid']})")


COMMAND = Command(
    "Start the daemon, and wait until it answers.",
    start,
    options=[JSON],
    example="engram start",
    group=groups.OPERATE,
)
