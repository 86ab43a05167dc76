"""`engram show`"""

from __future__ import annotations

from buffer.api.reading import Show, Shown
from buffer.cli.command import Args, Command, Option
from engram.cli import groups, render, shared


def show(args: Args) -> None:
    answer = shared.read(shared.targeted(Show(around=args.has("around")), args))
    shared.output(args, answer, _as_text)


def _as_text(memory: Shown) -> str:
    before, after = map(render.memories, (memory.get("before", []), memory.get("after", [])))
    return "\n\n".join(filter(None, [before, render.card(memory), after]))


COMMAND = Command(
    "Show one memory in full.",
    show,
    arguments="[ID]",
    options=[Option("--around", "also what came just before and after it"), *shared.TARGET],
    example="engram show 3f9a1c2e --around",
    group=groups.FIND,
)
