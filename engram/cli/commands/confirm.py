"""`engram confirm`"""

from __future__ import annotations

from buffer.api.review import Confirm
from buffer.cli.command import Args, Command
from engram.cli import groups, shared


def confirm(args: Args) -> None:
    shared.output(args, shared.do(shared.targeted(Confirm(), args)), shared.outcome)


COMMAND = Command(
    "Ratify a memory, or accept a proposal. Only a person at a terminal can.",
    confirm,
    arguments="[ID]",
    options=shared.TARGET,
    example="engram confirm 3f9a1c2e",
    group=groups.CHANGE,
)
