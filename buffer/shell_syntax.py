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
_LOOKING = re.compile(
    r"(?:cat|bat|less|more|nl|head|tail|ls|ll|tree|pwd|cd|wc|rg|e?grep|ag|fd|which|type|echo|"
    r"printf|man|stat|file|du|df|ps|diff|sort|uniq|cut|jq|awk|true|sed(?!.* --?\w*i)|"
    r"find(?!.* -(?:delete|exec))|git (?:status|diff|log|show|blame|grep|ls-files|rev-parse))"
    r"(?:\s|$)|.* --help$"
)
_MOST_JUDGED = 2000
_WRITING = re.compile(r"(?<![0-9&])>(?!&| ?/dev/null)")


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


def only_looks(line: str) -> bool:
    """Whether it only shows files or their state."""
    return all(
        _LOOKING.match(from_program(part)) and not _WRITING.search(re.sub(_QUOTED, "", part))
        for part in simple_commands(line[:_MOST_JUDGED])
    )


def words_in(command: str) -> list[str]:
    return [word.strip("'\"") for word in _WORD.findall(command)]
