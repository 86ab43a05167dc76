"""`engram dump`"""

from __future__ import annotations

import time

from buffer.api.agenda import Jots
from buffer.cli.command import JSON, Args, Command, Option
from buffer.cli.terminal import one_line
from emitters.emit import due_clause, given_text, save_as_caller
from engram.cli import groups, shared


def dump(args: Args) -> None:
    from buffer.dates.freetext import memories_in, outcome

    memories, remarks = memories_in(given_text(args.words), time.time())
    shared_fields = {"project": args.text("project"), "tags": args.texts("tag")}
    if args.has("dry_run"):
        results = [{"id": None, "status": "not saved"} for _ in memories]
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


COMMAND = Command(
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
    group=groups.ORGANISE,
)
