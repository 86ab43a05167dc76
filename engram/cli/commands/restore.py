"""`engram restore`"""

from __future__ import annotations

from buffer.cli.command import Command
from buffer.wire import Json
from engram.cli import bulk, groups, shared


def restore(args: Json) -> None:
    if not bulk.is_wanted(args):
        shared.output(args, shared.do("restore", shared.target_params(args)), bulk.outcome)
    elif answer := bulk.change(args, "restore", "Restore {}?"):
        shared.output(args, answer, bulk.outcome)


COMMAND = Command(
    "Bring back forgotten memories; with --last, the last one forgotten.",
    restore,
    arguments="[ID]",
    options=bulk.OPTIONS,
    example="engram restore 3f9a1c2e\nengram restore --project shop",
    group=groups.CHANGE,
)
