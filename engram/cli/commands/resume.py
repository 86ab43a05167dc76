"""`engram resume`"""

from __future__ import annotations

from buffer import pauses
from buffer.cli.command import JSON, Args, Command
from buffer.home import Home
from engram.cli import groups, shared


def resume(args: Args) -> None:
    home = Home()
    said = "automatic capture has resumed" if pauses.resume(home) else "capture was not paused"
    shared.output(args, pauses.summary(home), said)


COMMAND = Command(
    "Restart automatic capture. What happened during the pause stays out.",
    resume,
    options=[JSON],
    example="engram resume",
    group=groups.CAPTURE,
)
