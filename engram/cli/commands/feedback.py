"""`engram feedback`"""

from __future__ import annotations

from buffer.api.review import Feedback
from buffer.cli.command import Args, Command, Option
from engram.cli import groups, shared


def feedback(args: Args) -> None:
    *named, vote = args.words
    request = shared.targeted(Feedback(vote=vote, note=args.text("note")), args, named)
    shared.output(args, shared.do(request), shared.outcome)


COMMAND = Command(
    "Rate a memory. It nudges the rank, and `wrong` sends the memory to review.",
    feedback,
    arguments="[ID] useful|stale|wrong",
    options=[Option("--note TEXT", "what is the matter with it"), *shared.TARGET],
    example='engram feedback 3f9a1c2e wrong --note "staging moved to 5433"',
    group=groups.CHANGE,
)
