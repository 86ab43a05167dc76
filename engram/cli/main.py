"""The entry point: find the command's module and run it."""

from __future__ import annotations

import sys

from buffer import __version__
from buffer.cli.command import Command, run_program
from buffer.cli.terminal import warn
from buffer.errors import UsageError
from engram.cli.contents import COMMANDS


def load_command(name: str) -> Command:
    module = f"engram.cli.commands.{COMMANDS[name][0]}"
    __import__(module)
    command: Command = getattr(sys.modules[module], name.upper().replace("-", "_"))
    return command


def dispatch(argv: list[str]) -> int:
    if argv[:1] in (["help"], ["--help"], ["-h"]):
        argv = [*argv[1:], "--help"]
    if argv[:1] == ["hook"]:
        return _never_failing(argv)
    if argv and argv[0] in COMMANDS:
        return load_command(argv[0]).execute(f"engram {argv[0]}", argv[1:])
    from engram.cli import overview

    if not argv:
        return _alone()
    if argv[0] in ("-h", "--help"):
        print(overview.everyday_commands())
    elif argv == ["emit", "--help"]:
        from emitters import emit

        return emit.COMMAND.execute("emit", argv[1:])
    elif argv[0] in ("all", "--all") and "--help" in argv:
        print(overview.all_commands({name: load_command(name) for name in COMMANDS}))
    elif argv[0] == "--version":
        print(__version__)
    else:
        raise UsageError(overview.unknown_command(argv[0]))
    return 0


def _alone() -> int:
    from buffer import caller
    from buffer.home import Home
    from engram.cli import overview

    if caller.is_person() and overview.is_empty(Home()):
        return dispatch(["setup"])
    print(overview.greeting())
    return 0


def _never_failing(argv: list[str]) -> int:
    """Agents take another exit code as an order to block the prompt, or to go on working."""
    try:
        load_command("hook").execute("engram hook", argv[1:])
    except (Exception, KeyboardInterrupt) as error:
        warn(f"engram hook: {error}")
    return 0


def main() -> None:
    run_program("engram", lambda: dispatch(sys.argv[1:]))
