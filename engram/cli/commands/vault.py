"""`engram vault` and `promote`"""

from __future__ import annotations

import os

from buffer.api.status import MirrorState, VaultState
from buffer.api.vault import (
    AddVault,
    Candidate,
    ListVaults,
    Promote,
    RemoveVault,
    StartMirror,
    StopMirror,
    SuggestPromotions,
)
from buffer.cli.command import JSON, Args, Command, Option
from buffer.cli.terminal import one_line, printable
from buffer.errors import UsageError
from buffer.observation import utf8_size
from buffer.phrases import plural
from engram.cli import render, shared


def _absolute_folder(typed: str) -> str:
    if not typed:
        raise UsageError("the folder's name is empty")
    path = os.path.abspath(os.path.expanduser(typed))
    utf8_size(path, "the folder's name")
    return path


def _report(args: Args, folder: VaultState | MirrorState, size: str) -> None:
    text = printable(f"{size} in {folder['path']}")
    shared.output(args, folder, text, "\n".join(folder["faults"]))


def add(args: Args) -> None:
    vault = shared.do(AddVault(path=_absolute_folder(args.words[0])), timeout=None)
    _report(args, vault, plural(vault["notes"], "note"))


def remove(args: Args) -> None:
    vault = shared.do(RemoveVault(path=_absolute_folder(args.words[0])), timeout=None)
    shared.output(args, vault, printable(f"removed {vault['path']} from search"))


def list_folders(args: Args) -> None:
    def line(role: str, folder: VaultState | MirrorState, size: str) -> str:
        state = "missing" if folder["missing"] else "faults" if folder["faults"] else "ok"
        return f"{role}\t{one_line(folder['path'])}\t{size}\t{state}"

    answer = shared.do(ListVaults(), timeout=None)
    lines = [line("vault", vault, plural(vault["notes"], "note")) for vault in answer["vaults"]]
    if mirrored := answer["mirror"]:
        lines.append(line("mirror", mirrored, plural(mirrored["files"], "file")))
    nothing = "There is no vault yet; `engram vault add DIR` names one."
    shared.output(args, answer, "\n".join(lines), "" if lines else nothing)


def mirror(args: Args) -> None:
    if bool(args.words) == args.has("off"):
        raise UsageError("give a folder, or --off")
    if args.has("off"):
        stopped = shared.do(StopMirror(), timeout=None)
        shared.output(args, stopped, printable(f"stopped mirroring to {stopped['path']}"))
    else:
        started = shared.do(StartMirror(path=_absolute_folder(args.words[0])), timeout=None)
        _report(args, started, plural(started["files"], "file"))


VAULT = Command(
    "Search a folder of Markdown notes, or mirror memories into one.",
    subcommands={
        "add": Command(
            "Index a folder's notes, and follow their changes.",
            add,
            arguments="DIR",
            options=[JSON],
            example="engram vault add ~/Notes",
        ),
        "list": Command(
            "List the vaults and the mirror.",
            list_folders,
            options=[JSON],
            example="engram vault list",
        ),
        "remove": Command(
            "Take a vault's notes out of search. Its files stay.",
            remove,
            arguments="DIR",
            options=[JSON],
            example="engram vault remove ~/Notes",
        ),
        "mirror": Command(
            "Keep each deliberate memory as a file. An edit becomes a proposal to review.",
            mirror,
            arguments="[DIR]",
            options=[Option("--off", "stop, and leave the files"), JSON],
            example="engram vault mirror ~/Notes/Engram",
        ),
    },
    example="engram vault add ~/Notes",
)


def promote(args: Args) -> None:
    if sum(map(bool, (args.words, args.has("last"), args.has("suggest")))) != 1:
        raise UsageError("give ids, --last or --suggest")
    others = ("title", "to") if args.has("suggest") else ("project", "limit")
    if stray := [name for name in others if args.text(name)]:
        raise UsageError(
            f"--{stray[0]} {'is not' if args.has('suggest') else 'is only'} for --suggest"
        )
    if args.has("suggest"):
        suggest(args)
        return
    to = args.text("to") and _absolute_folder(args.text("to"))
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


PROMOTE = Command(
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
)
