"""`engram uninstall`"""

from __future__ import annotations

from buffer.cli.command import JSON, Command, Option
from buffer.home import Home
from buffer.wire import Json
from engram.cli import groups, setup_text


def uninstall(args: Json) -> int:
    from engram.agents import setup

    home, mode = Home(), "dry-run" if args["dry_run"] else "write"
    extras = {name: bool(args[name]) for name in ("shell", "service")}
    outcome = setup.uninstall(home, args["words"], **extras, mode=mode)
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
