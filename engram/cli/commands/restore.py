"""`engram restore`"""

from __future__ import annotations

from buffer.api.erasing import Restore
from buffer.cli.command import Args, Command
from engram.cli import bulk, groups, shared


def restore(args: Args) -> None:
    if bulk.is_wanted(args):
        bulk.change(args, "restore", "Restore {}?")
    else:
        shared.output(args, shared.do(shared.targeted(Restore(), args)), bulk.outcome)


COMMAND = Command(
    "Bring back forgotten memories; with --last, the last one forgotten.",
    restore,
    arguments="[ID]",
    options=bulk.OPTIONS,
    example="engram restore 3f9a1c2e\nengram restore --project shop",
    group=groups.CHANGE,
)
