"""`engram reject`"""

from __future__ import annotations

from buffer.cli.command import Command, Option
from buffer.wire import Json
from engram.cli import groups, shared


def reject(args: Json) -> None:
    answer = shared.do("reject", shared.target_params(args) | {"why": args["why"]})
    shared.output(args, answer, shared.outcome)


COMMAND = Command(
    "Hide a memory as wrong, or turn down a proposal. Only a person at a terminal can.",
    reject,
    arguments="[ID]",
    options=[Option("--why TEXT", "your reason, kept as a decision of yours"), *shared.TARGET],
    example='engram reject 3f9a1c2e --why "We never retry payments automatically"',
    group=groups.CHANGE,
)
