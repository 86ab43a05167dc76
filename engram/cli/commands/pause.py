"""`engram pause` and `resume`"""

from __future__ import annotations

from buffer import clock, pauses
from buffer.api.status import CaptureState
from buffer.cli.command import JSON, Args, Command, Option
from buffer.home import Home
from buffer.phrases import local_time
from engram.cli import shared


def pause(args: Args) -> None:
    home = Home()
    pauses.pause(
        home, clock.parse_duration(args.text("for")) if args.text("for") else pauses.UNTIL_RESUMED
    )
    shared.output(args, pauses.summary(home), _as_text)


def _as_text(capture: CaptureState) -> str:
    until = local_time(capture["until"]) if capture["until"] else "`engram resume`"
    return f"automatic capture is paused until {until}"


PAUSE = Command(
    "Stop all automatic capture: shell and git hooks, and scanners.",
    pause,
    options=[Option("--for DURATION", "resume by itself after a time such as 1h"), JSON],
    example="engram pause --for 30m",
)


def resume(args: Args) -> None:
    home = Home()
    said = "automatic capture has resumed" if pauses.resume(home) else "capture was not paused"
    shared.output(args, pauses.summary(home), said)


RESUME = Command(
    "Restart automatic capture. What happened during the pause stays out.",
    resume,
    options=[JSON],
    example="engram resume",
)
