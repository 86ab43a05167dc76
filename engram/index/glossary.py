"""Shell commands in plain words. People ask for "deleted old logs", and the history says `rm`."""

from __future__ import annotations

import re
from functools import cache
from importlib.resources import files

_WORD = re.compile(r"[|;&(`\n]|[^\s|;&()`]+")
_PROGRAM = re.compile(r"(?:.*/)?([A-Za-z][\w.-]*)")
# After these comes another program's name.
_INTRODUCERS = frozenset(
    "| ; & ( ` \n sudo xargs time watch nohup env exec do then else -exec -execdir -ok".split()
)
# These run another program, perhaps after options of their own: `uv run`, `python -m`.
_RUNNERS = frozenset("npx bunx uvx python python3".split())
_RUNNING = frozenset(f"{tool} run" for tool in "uv poetry pipenv pdm pipx conda".split())
_SUBCOMMANDS = 2  # as in `docker compose up`
_READ_CHARACTERS = 2000


@cache
def _glosses() -> dict[str, str]:
    lines = files(__package__).joinpath("glossary.txt").read_text(encoding="utf-8").splitlines()
    return dict(line.split(": ") for line in lines if not line.startswith("#"))


def gloss(command: str) -> str:
    words = _WORD.findall(command[:_READ_CHARACTERS])
    calls: list[list[str]] = []  # each a program, then the program with each of its subcommands
    entries: list[str] = []
    expecting = True
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if word.startswith(("-", "+")):
            for call in calls[-2:]:  # `find -exec rm {} ; -name` returns to the outer one
                for name in call:
                    entries += [f"{name} {word}", f"{name} {word} {following}"]
        elif expecting and (program := _PROGRAM.fullmatch(word)):
            calls.append([program[1]])
            entries.append(program[1])
            expecting = program[1] in _RUNNERS
        elif calls and len(call := calls[-1]) <= _SUBCOMMANDS and word[0].isalpha():
            entries += [f"{name} {word}" for name in call]
            call.append(f"{call[0]} {word}")
            expecting = call[-1] in _RUNNING
        expecting = expecting or word in _INTRODUCERS
    return ", ".join(dict.fromkeys(filter(None, map(_glosses().get, entries))))
