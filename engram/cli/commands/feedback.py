"""`engram feedback`"""

from __future__ import annotations

from buffer.cli.command import Command, Option
from buffer.wire import Json
from engram.cli import groups, shared


def feedback(args: Json) -> None:
    *named, vote = args["words"]
    params = shared.target_params(args | {"words": named}) | {"vote": vote, "note": args["note"]}
    shared.output(args, shared.do("feedback", params), shared.outcome)


COMMAND = Command(
    "Rate a memory. It nudges the rank, and `wrong` sends the memory to review.",
    feedback,
    arguments="[ID] useful|stale|wrong",
    options=[Option("--note TEXT", "what is the matter with it"), *shared.TARGET],
    example='engram feedback 3f9a1c2e wrong --note "staging moved to 5433"',
    group=groups.CHANGE,
)
