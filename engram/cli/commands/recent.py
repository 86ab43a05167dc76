"""`engram recent`"""

from __future__ import annotations

import os

from buffer.capture import readable
from buffer.cli.command import JSON, Command, Option
from buffer.wire import Json
from engram.cli import groups, render, shared


def recent(args: Json) -> None:
    params = shared.filter_params(args) | {"failed": args["failed"]}
    if args["here"]:
        params["folder"] = readable(os.getcwd())
    answer = shared.ask("recent", params)
    shared.output(args, answer, lambda found: render.memories(found["hits"]))


COMMAND = Command(
    "List the latest memories.",
    recent,
    options=[
        shared.LIMIT,
        Option("--failed", "only commands that failed"),
        Option("--here", "only commands that were run in this folder"),
        *shared.FILTERS,
        JSON,
    ],
    example="engram recent --agent codex --since 2d\nengram recent --failed --here",
    group=groups.FIND,
)
