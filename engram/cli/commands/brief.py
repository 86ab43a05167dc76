"""`engram brief`"""

from __future__ import annotations

from buffer.cli.command import JSON, Command, Option
from buffer.wire import Json
from engram.cli import groups, shared


def brief(args: Json) -> None:
    from buffer.dates import zones

    params = {"since": args["since"], "zone": zones.local_name(), "text": not args["json"]}
    if args["project"]:
        params["project"] = shared.absolute_project(args["project"])
    shared.output(args, shared.ask("brief", params), lambda answer: answer["text"])


COMMAND = Command(
    "Sum up: decisions by project, who did what, what is due this week and what awaits review.",
    brief,
    options=[
        Option("--since TIME", "from a date, or a time ago such as 3d (default: 24h)"),
        Option("--project NAME", "only this project (default: all)"),
        JSON,
    ],
    example="engram brief\nengram brief --since monday --project shop",
    group=groups.ORGANISE,
)
