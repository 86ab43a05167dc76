"""`engram done`"""

from __future__ import annotations

from buffer.api.agenda import Done, Ticked
from buffer.cli.command import Args, Command, Option
from buffer.cli.terminal import one_line
from emitters.emit import due_clause
from engram.cli import groups, shared


def done(args: Args) -> None:
    from buffer.dates import zones

    request = Done(undo=args.has("undo"), zone=zones.local_name())
    shared.output(args, shared.do(shared.targeted(request, args)), _outcome)


def _outcome(answer: Ticked) -> str:
    due = due_clause(answer, "next due" if answer["status"] == "done" else "due")
    return f"{shared.outcome(answer)} {one_line(answer['text'], 80)}{due}"


COMMAND = Command(
    "Tick off a task. One that repeats moves on to its next date.",
    done,
    arguments="[ID]",
    options=[Option("--undo", "take the last tick back"), *shared.TARGET],
    example="engram done 3f9a1c2e",
    group=groups.ORGANISE,
)
