"""`engram recent`"""

from __future__ import annotations

import os

from buffer.api.reading import Recent
from buffer.cli.command import JSON, Args, Command, Option
from buffer.errors import UsageError
from buffer.project import current_place
from engram.cli import groups, render, shared


def recent(args: Args) -> None:
    request = Recent(limit=args.number("limit", Recent.limit), here=current_place())
    if args.has("here"):
        if args.has("folder"):
            raise UsageError("give --here or --folder, not both")
        request.folder = os.curdir
    answer = shared.read(shared.filtered(request, args))
    shared.output(args, answer, lambda found: render.memories(found["hits"]))


COMMAND = Command(
    "List the latest memories.",
    recent,
    options=[
        shared.LIMIT,
        Option("--here", "only commands that were run in this folder"),
        *shared.FILTERS.values(),
        JSON,
    ],
    example="engram recent --agent codex --since 2d\nengram recent --failed --here",
    group=groups.FIND,
)
