"""`engram context`"""

from __future__ import annotations

import os

from buffer.cli.command import JSON, Command, Option
from buffer.project import current_place
from buffer.wire import Json
from engram.cli import groups, shared


def context(args: Json) -> None:
    params = {
        "budget": args["budget"],
        "project": args["project"] and shared.absolute_project(args["project"]),
        "here": current_place(),
        "cycle": args["cycle"] or os.environ.get("ENGRAM_CYCLE"),
    }
    shared.output(args, shared.ask("context", params), lambda brief: brief["text"])


COMMAND = Command(
    "Print the brief that an agent starts with: preferences, decisions, news and what is due.",
    context,
    options=[
        Option("--project NAME", "for this project, in place of the current one"),
        Option("--budget TOKENS", "about how long it may be (default 1000)"),
        Option("--cycle ID", "add the hand-offs of this live cycle"),
        JSON,
    ],
    example="engram context --budget 500",
    group=groups.AGENTS,
)
