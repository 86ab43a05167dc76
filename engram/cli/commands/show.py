"""`engram show`"""

from __future__ import annotations

from buffer.cli.command import Command, Option
from buffer.wire import Json
from engram.cli import groups, render, shared


def show(args: Json) -> None:
    answer = shared.ask("show", shared.target_params(args) | {"around": args["around"]})
    shared.output(args, answer, _as_text)


def _as_text(memory: Json) -> str:
    before, after = (render.memories(memory.get(side, [])) for side in ("before", "after"))
    return "\n\n".join(filter(None, [before, render.card(memory), after]))


COMMAND = Command(
    "Show one memory in full.",
    show,
    arguments="[ID]",
    options=[Option("--around", "also what came just before and after it"), *shared.TARGET],
    example="engram show 3f9a1c2e --around",
    group=groups.FIND,
)
