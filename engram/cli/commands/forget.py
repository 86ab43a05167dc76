"""`engram forget`"""

from __future__ import annotations

from buffer.api.erasing import Forget
from buffer.cli.command import Args, Command
from engram.cli import bulk, groups, shared


def forget(args: Args) -> None:
    if bulk.is_wanted(args):
        bulk.change(args, "forget", "Forget {}?")
    else:
        shared.output(args, shared.do(shared.targeted(Forget(), args)), bulk.outcome)


COMMAND = Command(
    "Hide a memory, or all that match filters, with what quotes it. `restore` undoes it.",
    forget,
    arguments="[ID]",
    options=bulk.OPTIONS,
    example="engram forget --last\nengram forget --project shop --source shell --until 2026-01-31",
    group=groups.CHANGE,
)
