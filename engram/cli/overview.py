"""What `engram` says when it is given no command to run."""

from __future__ import annotations

import difflib

from buffer.cli.command import Command
from buffer.cli.help import table
from engram.cli.contents import COMMANDS, HEADINGS


def greeting() -> str:
    steps = [
        ('emit "Staging runs Postgres on port 6543"', "save a memory"),
        ('engram search "which port does the staging database use"', "find it by meaning"),
        ("engram install", "let your agents do both"),
    ]
    return (
        f"Engram is one local memory for every tool you use. To begin:\n\n{table(steps)}\n\n"
        "`engram --help` lists every command."
    )


def all_commands(commands: dict[str, Command]) -> str:
    width = max(map(len, commands))
    sections = ["usage: engram COMMAND [options]\n\nMemories are saved with `emit`."]
    for heading in HEADINGS:
        names = [name for name, (_, under) in COMMANDS.items() if under == heading]
        rows = [(name, commands[name].summary) for name in names]
        sections.append(f"{heading}:\n{table(rows, width)}")
    example = 'example:\n  engram search "why did we drop Redis"\n  engram search --help'
    return "\n\n".join([*sections, example])


def unknown_command(word: str) -> str:
    close = difflib.get_close_matches(word, COMMANDS, n=1)
    hint = f"Did you mean `engram {close[0]}`?" if close else "See `engram --help`."
    return f"there is no command {word!r}. {hint}"
