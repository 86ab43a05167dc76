"""`engram uninstall`"""

from __future__ import annotations

from buffer.cli.command import JSON, Args, Command, Option
from buffer.home import Home
from engram.cli import groups, setup_text


def uninstall(args: Args) -> int:
    from engram.agents import setup

    home, mode = Home(), "dry-run" if args.has("dry_run") else "write"
    extras = {name: args.has(name) for name in ("shell", "service")}
    outcome = setup.uninstall(home, args.words, **extras, mode=mode)
    return setup_text.report(args, outcome, "removed", [f"Your memories stay in {home.root}."])


COMMAND = Command(
    "Remove what `engram install` added: all of it, or only what is named. Memories stay.",
    uninstall,
    arguments="[AGENT...]",
    options=[
        Option("--dry-run", "print the diff, and write nothing"),
        Option("--shell", "the shell's hook"),
        Option("--service", "the systemd units or launchd agents"),
        JSON,
    ],
    example="engram uninstall cursor",
    group=groups.AGENTS,
)
