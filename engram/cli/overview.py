"""What `engram` says when it is given no command to run."""

from __future__ import annotations

from buffer.cli.command import Command
from buffer.cli.help import nearest, table
from buffer.home import Home
from engram import connection
from engram.cli.contents import COMMANDS, HEADINGS

_USAGE = "usage: engram COMMAND [options]"
_EXAMPLE = 'example:\n  engram search "why did we drop Redis"\n  engram search --help'
_EVERYDAY = {
    "search": "Find memories by meaning and by words.",
    "recent": "List the latest memories.",
    "show": "Show one in full.",
    "edit": "Correct one.",
    "forget": "Hide one.",
    "agenda": "List what is due.",
    "review": "Confirm or reject what agents wrote.",
    "ui": "Open all this in a browser.",
    "setup": "Connect your agents and your shell, and scan your history.",
    "doctor": "Check that all is well.",
}
# What people try first, because other programs call it that.
_OTHER_WORDS = {
    word: command
    for command, words in {
        "emit": "emit remember add save note store write new create put record capture memo",
        "search": "find query ask recall grep lookup",
        "recent": "list ls log latest last",
        "show": "get cat view read",
        "edit": "update change correct",
        "forget": "delete remove rm del hide",
        "purge": "erase wipe",
        "restore": "undo undelete",
        "agenda": "todo todos task tasks due",
        "dump": "jot remind",
        "brief": "summary digest today",
        "setup": "init connect configure",
        "ui": "web open page browse dashboard",
        "doctor": "check health",
        "--version": "version -v",
        "help": "help",
        "help all": "all commands",
    }.items()
    for word in words.split()
}


def is_empty(home: Home) -> bool:
    status = connection.status(home)
    return not (status["memories"] or status["spool"]["pending"])


def greeting() -> str:
    steps = [
        ('emit "Staging runs Postgres on port 6543"', "save a memory"),
        ('engram search "which port does the staging database use"', "find it by meaning"),
        ("engram install", "let your agents do both"),
    ]
    return (
        f"Engram is one local memory for every tool you use. To begin:\n\n{table(steps)}\n\n"
        "`engram --help` lists the everyday commands."
    )


def everyday_commands() -> str:
    rows = [("emit TEXT", "Save a memory.")]
    rows += [(f"engram {name}", summary) for name, summary in _EVERYDAY.items()]
    return "\n\n".join([_USAGE, table(rows), "`engram help all` lists every command.", _EXAMPLE])


def all_commands(commands: dict[str, Command]) -> str:
    width = max(map(len, commands))
    sections = [_USAGE, "Memories are saved with `emit`."]
    for heading in HEADINGS:
        names = [name for name, (_, under) in COMMANDS.items() if under == heading]
        rows = [(name, commands[name].summary) for name in names]
        sections.append(f"{heading}:\n{table(rows, width)}")
    return "\n\n".join([*sections, _EXAMPLE])


def unknown_command(word: str) -> str:
    close = nearest(word, [*COMMANDS, *_OTHER_WORDS])
    meant = close if close in COMMANDS else _OTHER_WORDS.get(close)
    if meant == "emit":
        hint = 'To save a memory, run `emit "TEXT"`.'
    elif meant:
        hint = f"Did you mean `engram {meant}`?"
    else:
        hint = 'To look something up, run `engram search "WORDS"`. See `engram --help`.'
    return f"there is no command {word[:60]!r}. {hint}"
