"""`engram status`"""

from __future__ import annotations

from buffer.cli.command import JSON, Args, Command
from buffer.home import Home
from engram import connection
from engram.cli import groups, shared
from engram.cli.status_text import status_text


def status(args: Args) -> None:
    shared.output(args, connection.status(Home()), status_text)


COMMAND = Command(
    "Show health and what is pending. It never starts the daemon.",
    status,
    options=[JSON],
    example="engram status --json",
    group=groups.OPERATE,
)
