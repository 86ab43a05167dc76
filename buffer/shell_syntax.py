"""Enough of the shells' grammar to tell which programs a typed line runs."""

from __future__ import annotations

import re

_QUOTED = r"""\\.|'[^']*'|"(?:\\.|[^"\\])*+\""""
_REDIRECTION = r"[<>]&|&>"
_SIMPLE_COMMAND = re.compile(rf"(?:{_QUOTED}|{_REDIRECTION}|[^;&|()`\n])++", re.DOTALL)
_WORD = re.compile(rf"(?:{_QUOTED}|\S)++", re.DOTALL)
_ASSIGNMENT = re.compile(r"\w+=")
_BEFORE_A_PROGRAM = frozenset(
    (
        *("!", "{", "if", "then", "elif", "else", "while", "until", "do", "and", "or", "not"),
        *("sudo", "doas", "env", "time", "command", "builtin", "exec", "nohup", "noglob", "nice"),
        *("xargs", "watch", "uv", "poetry", "run", "python", "python3"),
    )
)


def simple_commands(line: str) -> list[str]:
    """The commands between pipes, `&&`, `;`, brackets and line breaks. Comments are left out."""
    parts = map(str.strip, _SIMPLE_COMMAND.findall(line))
    return [part for part in parts if part and not part.startswith("#")]


def from_program(command: str) -> str:
    """`command` from its program's name on: without assignments, `sudo` and the like, or a path."""
    for found in _WORD.finditer(command):
        word = found[0]
        if not (word in _BEFORE_A_PROGRAM or word.startswith("-") or _ASSIGNMENT.match(word)):
            return word.strip("\\'\"").rpartition("/")[2] + command[found.end() :]
    return command


def program_of(command: str) -> str:
    return next(iter(from_program(command).split(maxsplit=1)), "")
