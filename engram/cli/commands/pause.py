"""`engram pause`"""

from __future__ import annotations

from buffer import clock, pauses
from buffer.cli.command import JSON, Command, Option
from buffer.home import Home
from buffer.phrases import local_time
from buffer.wire import Json
from engram.cli import groups, shared


def pause(args: Json) -> None:
    home = Home()
    pauses.pause(home, clock.parse_duration(args["for"]) if args["for"] else pauses.UNTIL_RESUMED)
    shared.output(args, pauses.summary(home), _as_text)


def _as_text(capture: Json) -> str:
    until = local_time(capture["until"]) if capture["until"] else "`engram resume`"
    return f"automatic capture is paused until {until}"


COMMAND = Command(
    "Stop all automatic capture: shell and git hooks, and scanners.",
    pause,
    options=[Option("--for DURATION", "resume by itself after a time such as 1h"), JSON],
    example="engram pause --for 30m",
    group=groups.CAPTURE,
)
