"""`engram context`"""

from __future__ import annotations

import os

from buffer.api.context import Context
from buffer.cli.command import JSON, Args, Command, Option
from buffer.project import current_place
from engram.cli import shared


def context(args: Args) -> None:
    cycle = args.text("cycle") or os.environ.get("ENGRAM_CYCLE", "")
    request = Context(
        budget=args.number("budget", Context.budget), cycle=cycle, here=current_place()
    )
    shared.output(args, shared.read(shared.filtered(request, args)), lambda brief: brief["text"])


CONTEXT = Command(
    "Print the brief that an agent starts with: preferences, decisions, news and what is due.",
    context,
    options=[
        Option("--project NAME", "for this project, in place of the current one"),
        Option("--budget TOKENS", "about how long it may be (default 1000)"),
        Option("--cycle ID", "add the hand-offs of this live cycle"),
        JSON,
    ],
    example="engram context --budget 500",
)
