"""`engram vault`"""

from __future__ import annotations

import os

from buffer.api.status import MirrorState, VaultState
from buffer.api.vault import AddVault, ListVaults, RemoveVault, StartMirror, StopMirror
from buffer.cli.command import JSON, Args, Command, Option
from buffer.cli.terminal import one_line, printable
from buffer.errors import UsageError
from buffer.observation import utf8_size
from buffer.phrases import plural
from engram.cli import groups, shared


def absolute_folder(typed: str) -> str:
    if not typed:
        raise UsageError("the folder's name is empty")
    path = os.path.abspath(os.path.expanduser(typed))
    utf8_size(path, "the folder's name")
    return path


def _report(args: Args, folder: VaultState | MirrorState, size: str) -> None:
    text = printable(f"{size} in {folder['path']}")
    shared.output(args, folder, text, "\n".join(folder["faults"]))


def add(args: Args) -> None:
    vault = shared.do(AddVault(path=absolute_folder(args.words[0])), timeout=None)
    _report(args, vault, plural(vault["notes"], "note"))


def remove(args: Args) -> None:
    vault = shared.do(RemoveVault(path=absolute_folder(args.words[0])), timeout=None)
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
        started = shared.do(StartMirror(path=absolute_folder(args.words[0])), timeout=None)
        _report(args, started, plural(started["files"], "file"))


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
