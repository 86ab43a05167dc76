"""`engram forget`"""

from __future__ import annotations

from buffer.cli.command import Command
from buffer.wire import Json
from engram.cli import bulk, groups, shared


def forget(args: Json) -> None:
    if not bulk.is_wanted(args):
        shared.output(args, shared.do("forget", shared.target_params(args)), bulk.outcome)
    elif answer := bulk.change(args, "forget", "Forget {}?"):
        shared.output(args, answer, bulk.outcome)


COMMAND = Command(
    "Hide a memory, or all that match filters, with what quotes it. `restore` undoes it.",
    forget,
    arguments="[ID]",
    options=bulk.OPTIONS,
    example="engram forget --last\nengram forget --project shop --source shell --until 2026-01-31",
    group=groups.CHANGE,
)
