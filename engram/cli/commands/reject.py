"""`engram reject`"""

from __future__ import annotations

from buffer.api.review import Reject
from buffer.cli.command import Args, Command, Option
from engram.cli import groups, shared


def reject(args: Args) -> None:
    answer = shared.do(shared.targeted(Reject(why=args.text("why")), args))
    shared.output(args, answer, shared.outcome)


COMMAND = Command(
    "Hide a memory as wrong, or turn down a proposal. Only a person at a terminal can.",
    reject,
    arguments="[ID]",
    options=[Option("--why TEXT", "your reason, kept as a decision of yours"), *shared.TARGET],
    example='engram reject 3f9a1c2e --why "We never retry payments automatically"',
    group=groups.CHANGE,
)
