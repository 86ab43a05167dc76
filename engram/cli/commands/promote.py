"""`engram promote`"""

from __future__ import annotations

from buffer.cli.command import Command, Option
from buffer.cli.terminal import one_line, printable, warn
from buffer.errors import UsageError
from buffer.wire import Json
from engram.cli import groups, render, shared
from engram.cli.commands.vault import absolute_folder


def promote(args: Json) -> None:
    if sum(map(bool, (args["words"], args["last"], args["suggest"]))) != 1:
        raise UsageError("give ids, --last or --suggest")
    others = ("title", "to") if args["suggest"] else ("project", "limit")
    if stray := [name for name in others if args[name]]:
        raise UsageError(f"--{stray[0]} {'is not' if args['suggest'] else 'is only'} for --suggest")
    if args["suggest"]:
        suggest(args)
        return
    params = {"ids": args["words"], "last": args["last"], "title": args["title"]}
    params["to"] = args["to"] and absolute_folder(args["to"])
    answer = shared.do("promote", params, timeout=None)
    shared.output(args, answer, lambda _: printable(f"promoted to {answer['path']}"))


def suggest(args: Json) -> None:
    def line(memory: Json) -> str:
        labels = [memory["kind"], one_line(memory["project"] or "-"), ", ".join(memory["reasons"])]
        id_ = render.styled(memory["id"][:8], "cyan")
        return "\t".join([id_, *labels, one_line(memory["text"], 200)])

    project = args["project"] and shared.absolute_project(args["project"])
    answer = shared.do("suggest-promotions", {"project": project, "limit": args["limit"]})
    shared.output(args, answer, lambda _: "\n".join(map(line, answer["hits"])))
    if not answer["hits"] and not args["json"]:
        warn("Nothing has earned it yet: often recalled, marked useful, or long confirmed.")


COMMAND = Command(
    "Write memories as a note in your vault. From then on the note is the truth.",
    promote,
    arguments="[ID...]",
    options=[
        Option("--title TITLE", "the note's name"),
        Option("--to DIR", "a vault, or a folder in one"),
        Option("--suggest", "list the memories that have earned it"),
        Option("--project NAME", "suggest from this project only"),
        shared.LIMIT,
        *shared.TARGET,
    ],
    example='engram promote --suggest\nengram promote 3f9a1c2e 77b0d4aa --title "Leaving Redis"',
    group=groups.ORGANISE,
)
