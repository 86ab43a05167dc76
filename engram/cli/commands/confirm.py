"""`engram confirm`"""

from __future__ import annotations

from buffer.cli.command import Command
from buffer.wire import Json
from engram.cli import groups, shared


def confirm(args: Json) -> None:
    shared.output(args, shared.do("confirm", shared.target_params(args)), shared.outcome)


COMMAND = Command(
    "Ratify a memory, or accept a proposal. Only a person at a terminal can.",
    confirm,
    arguments="[ID]",
    options=shared.TARGET,
    example="engram confirm 3f9a1c2e",
    group=groups.CHANGE,
)
