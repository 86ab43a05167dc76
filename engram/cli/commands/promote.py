"""`engram promote`"""

from __future__ import annotations

from buffer.api.vault import Candidate, Promote, SuggestPromotions
from buffer.cli.command import Args, Command, Option
from buffer.cli.terminal import one_line, printable
from buffer.errors import UsageError
from engram.cli import groups, render, shared
from engram.cli.commands.vault import absolute_folder


def promote(args: Args) -> None:
    if sum(map(bool, (args.words, args.has("last"), args.has("suggest")))) != 1:
        raise UsageError("give ids, --last or --suggest")
    others = ("title", "to") if args.has("suggest") else ("project", "limit")
    if stray := [name for name in others if args.text(name)]:
        raise UsageError(
            f"--{stray[0]} {'is not' if args.text('suggest') else 'is only'} for --suggest"
        )
    if args.has("suggest"):
        suggest(args)
        return
    to = args.text("to") and absolute_folder(args.text("to"))
    request = Promote(ids=args.words, last=args.has("last"), title=args.text("title"), to=to)
    answer = shared.do(request, timeout=None)
    shared.output(args, answer, printable(f"promoted to {answer['path']}"))


def suggest(args: Args) -> None:
    def line(memory: Candidate) -> str:
        labels = [memory["kind"], one_line(memory["project"] or "-"), ", ".join(memory["reasons"])]
        id_ = render.styled(memory["id"][:8], "cyan")
        return "\t".join([id_, *labels, one_line(memory["text"], 200)])

    request = SuggestPromotions(limit=args.number("limit", SuggestPromotions.limit))
    answer = shared.do(shared.filtered(request, args))
    nothing = "Nothing has earned it yet: often recalled, marked useful, or long confirmed."
    shared.output(
        args, answer, "\n".join(map(line, answer["hits"])), "" if answer["hits"] else nothing
    )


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
