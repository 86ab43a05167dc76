"""`engram completion`"""

from __future__ import annotations

from buffer.cli.command import Args, Command
from buffer.errors import UsageError
from emitters import emit
from engram.cli.completion_scripts import SHELLS, walk
from engram.cli.contents import COMMANDS
from engram.cli.main import load_command


def completion(args: Args) -> None:
    if (shell := args.words[0]) not in SHELLS:
        raise UsageError(f"the shells are {', '.join(SHELLS)}")
    root = Command("", subcommands={name: load_command(name) for name in COMMANDS}, example="")
    print(SHELLS[shell](dict([*walk("engram", root), *walk("emit", emit.COMMAND)])))


COMPLETION = Command(
    "Print tab completion for engram and emit.",
    completion,
    arguments="bash|zsh|fish",
    example="engram completion bash > ~/.local/share/bash-completion/completions/engram",
)
