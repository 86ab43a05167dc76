"""`engram vault`"""

from __future__ import annotations

import os

from buffer.cli.command import JSON, Command, Option
from buffer.cli.terminal import one_line, printable, warn
from buffer.errors import UsageError
from buffer.observation import utf8_size
from buffer.phrases import plural
from buffer.wire import Json
from engram.cli import groups, shared


def absolute_folder(typed: str) -> str:
    if not typed:
        raise UsageError("the folder's name is empty")
    path = os.path.abspath(os.path.expanduser(typed))
    utf8_size(path, "the folder's name")
    return path


def _on_folder(operation: str, args: Json) -> Json:
    answer = shared.do(operation, {"path": absolute_folder(args["words"][0])}, timeout=None)
    for fault in () if args["json"] else answer.get("faults", ()):
        warn(fault)
    return answer


def add(args: Json) -> None:
    vault = _on_folder("add-vault", args)
    text = f"{plural(vault['notes'], 'note')} in {vault['path']}"
    shared.output(args, vault, lambda _: printable(text))


def remove(args: Json) -> None:
    vault = _on_folder("remove-vault", args)
    shared.output(args, vault, lambda _: printable(f"removed {vault['path']} from search"))


def list_folders(args: Json) -> None:
    def line(role: str, folder: Json, unit: str) -> str:
        state = "missing" if folder["missing"] else "faults" if folder["faults"] else "ok"
        return f"{role}\t{one_line(folder['path'])}\t{plural(folder[f'{unit}s'], unit)}\t{state}"

    answer = shared.do("vaults", timeout=None)
    lines = [line("vault", vault, "note") for vault in answer["vaults"]]
    lines += [line("mirror", answer["mirror"], "file")] if answer["mirror"] else []
    shared.output(args, answer, lambda _: "\n".join(lines))
    if not lines and not args["json"]:
        warn("There is no vault yet; `engram vault add DIR` names one.")


def mirror(args: Json) -> None:
    if bool(args["words"]) == bool(args["off"]):
        raise UsageError("give a folder, or --off")
    if args["off"]:
        answer = shared.do("stop-mirror", timeout=None)
        text = f"stopped mirroring to {answer['path']}"
    else:
        answer = _on_folder("start-mirror", args)
        text = f"{plural(answer['files'], 'file')} in {answer['path']}"
    shared.output(args, answer, lambda _: printable(text))


COMMAND = Command(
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
    group=groups.ORGANISE,
)
