"""`engram status`"""

from __future__ import annotations

from buffer.cli.command import JSON, Command
from buffer.home import Home
from buffer.wire import Json
from engram import connection
from engram.cli import groups, shared
from engram.cli.status_text import status_text


def status(args: Json) -> None:
    shared.output(args, connection.status(Home()), status_text)


COMMAND = Command(
    "Show health and what is pending. It never starts the daemon.",
    status,
    options=[JSON],
    example="engram status --json",
    group=groups.OPERATE,
)
