"""`engram dump` and `done`"""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence

from buffer.api.agenda import Done, Jots, Ticked
from buffer.cli.command import JSON, Args, Command, Option
from buffer.cli.terminal import one_line
from emitters.emit import due_clause, given_text, save_as_caller
from engram.cli import shared


def dump(args: Args) -> None:
    from buffer.jots import memories_in, outcome

    memories, remarks = memories_in(given_text(args.words), time.time())
    shared_fields = {"project": args.text("project"), "tags": args.texts("tag")}
    if args.has("dry_run"):
        results: Sequence[Mapping[str, object]] = [
            {"id": None, "status": "not saved"} for _ in memories
        ]
    else:
        given = [fields | shared_fields for fields in memories]
        results = save_as_caller(given, source="dump", piped=args.words == ["-"])
    shared.output(args, outcome(memories, results, remarks), _lines)


def _lines(answer: Jots) -> str:
    return "\n".join(
        f"{hit['status']} {hit['id'][:8] + ' ' if hit['id'] else ''}{hit['kind']}"
        f"{due_clause(hit)}: {one_line(hit['text'], 200)}"
        for hit in answer["hits"]
    )


DUMP = Command(
    "Split jotted text into tasks, appointments and notes, and save them. No words are lost.",
    dump,
    arguments="TEXT...|-",
    options=[
        Option("--project NAME", "default: $ENGRAM_PROJECT, else this git repository"),
        Option("--tag TAG...", "a tag for each of them; may be repeated"),
        Option("--dry-run", "show how it would be split, and save nothing"),
        JSON,
    ],
    example='engram dump "furnace filter Saturday, dentist Tuesday 2pm"',
)


def done(args: Args) -> None:
    from buffer.dates import zones

    request = Done(undo=args.has("undo"), zone=zones.local_name())
    shared.output(args, shared.do(shared.targeted(request, args)), _outcome)


def _outcome(answer: Ticked) -> str:
    due = due_clause(answer, "next due" if answer["status"] == "done" else "due")
    return f"{shared.outcome(answer)} {one_line(answer['text'], 80)}{due}"


DONE = Command(
    "Tick off a task. One that repeats moves on to its next date.",
    done,
    arguments="[ID]",
    options=[Option("--undo", "take the last tick back"), *shared.TARGET],
    example="engram done 3f9a1c2e",
)
