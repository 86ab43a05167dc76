"""`engram settle`"""

from __future__ import annotations

from buffer import caller
from buffer.api.changes import Changes, Settle
from buffer.cli.command import JSON, Args, Command, Option
from buffer.errors import UsageError
from engram.cli import render, shared
from engram.cli.changes_walk import to_settle, walk_changes


def settle(args: Args) -> None:
    if len(args.words) == 2:
        older, newer = args.words
        answer = shared.do(Settle(id=older, newer=newer, both=args.has("both")))
        shared.output(args, answer, shared.outcome)
    elif args.words or args.has("both"):
        raise UsageError("give the older memory's id, and then the newer's")
    elif caller.is_person() and not any(map(args.has, ("json", "limit"))):
        left = walk_changes(args.text("project"))
        print(to_settle(left) if left else "Nothing is left to settle.")
    else:
        wanted = Changes(project=args.text("project"), limit=args.number("limit", Changes.limit))
        found = shared.do(wanted)
        pairs = [render.memories([each["older"], each["newer"]]) for each in found["pairs"]]
        shared.output(args, found, "\n\n".join(pairs), to_settle(found["total"]))


SETTLE = Command(
    "Say that a newer memory replaces an older, or that both hold. Alone, go through such pairs.",
    settle,
    arguments="[OLDER] [NEWER]",
    options=[
        Option("--both", "both hold; only a person at a terminal can say so"),
        Option("--project NAME", "only this project's pairs"),
        Option("-n --limit N", "only list them, this many (default 10, at most 100)"),
        JSON,
    ],
    example="engram settle\nengram settle 3f9a1c2e 77d0b4aa\n"
    "engram settle 3f9a1c2e 77d0b4aa --both",
)
