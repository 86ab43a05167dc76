"""`engram brief`"""

from __future__ import annotations

from buffer.api.agenda import Brief
from buffer.cli.command import JSON, Args, Command, Option
from engram.cli import groups, shared


def brief(args: Args) -> None:
    from buffer.dates import zones

    request = Brief(zone=zones.local_name(), text=not args.has("json"))
    shared.output(args, shared.read(shared.filtered(request, args)), lambda answer: answer["text"])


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
