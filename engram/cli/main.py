"""The entry point: find the command's module and run it."""

from __future__ import annotations

import os
import sys

from buffer import __version__
from buffer.cli.command import Command, run_program
from buffer.cli.terminal import warn
from buffer.errors import UsageError

_FOLDER = os.path.join(os.path.dirname(__file__), "commands")


def command_names() -> list[str]:
    """`shell_init.py` is `shell-init`, and `import_.py` is `import`."""
    files = (name for name in os.listdir(_FOLDER) if name.endswith(".py") and name[0] != "_")
    return sorted(name.removesuffix(".py").rstrip("_").replace("_", "-") for name in files)


def load_command(name: str) -> Command:
    module = "engram.cli.commands." + ("import_" if name == "import" else name.replace("-", "_"))
    __import__(module)
    command: Command = sys.modules[module].COMMAND
    return command


def dispatch(argv: list[str]) -> int:
    if argv[:1] == ["help"]:
        argv = [*argv[1:], "--help"]
    if argv[:1] == ["hook"]:
        return _never_failing(argv)
    if argv and argv[0] in command_names():
        return load_command(argv[0]).execute(f"engram {argv[0]}", argv[1:])
    from engram.cli import overview

    if not argv:
        print(overview.greeting())
    elif argv[0] in ("-h", "--help"):
        print(overview.all_commands({name: load_command(name) for name in command_names()}))
    elif argv[0] == "--version":
        print(__version__)
    else:
        raise UsageError(overview.unknown_command(argv[0], command_names()))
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
