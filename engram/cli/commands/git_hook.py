"""`engram git-hook`"""

from __future__ import annotations

import os

from buffer.cli.command import JSON, Args, Command
from buffer.cli.terminal import one_line
from engram.cli import shared


def install(args: Args) -> None:
    from emitters.shell import git_hook

    _report(args, "installed", git_hook.install(_folder(args)))


def uninstall(args: Args) -> None:
    from emitters.shell import git_hook

    path = git_hook.uninstall(_folder(args))
    _report(args, "removed" if path else "not installed", path)


def _folder(args: Args) -> str:
    return args.words[0] if args.words else os.curdir


def _report(args: Args, status: str, path: str | None) -> None:
    shared.output(args, {"status": status, "path": path}, one_line(f"{status} {path or ''}"))


GIT_HOOK = Command(
    "Record a repository's commits as they are made.",
    subcommands={
        "install": Command(
            "Add the post-commit hook. One that is already there keeps running.",
            install,
            arguments="[FOLDER]",
            options=[JSON],
            example="engram git-hook install",
        ),
        "uninstall": Command(
            "Remove the hook, and put back any that was there.",
            uninstall,
            arguments="[FOLDER]",
            options=[JSON],
            example="engram git-hook uninstall ~/code/shop",
        ),
    },
    example="engram git-hook install",
)
