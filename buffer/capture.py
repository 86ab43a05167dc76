"""What automatic capture leaves out, and the fields of what it keeps.

Hooks and scanners share this, so that they skip the same things and write the same memories.
"""

from __future__ import annotations

import os

from buffer import clock, pauses, policy
from buffer.config import Config
from buffer.errors import Refused

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from buffer.home import Home
    from buffer.records import Foreign

SHELL_SOURCE = "shell"
DEFAULT_COMMAND_TTL = "180d"
TRIVIA = (
    *("cd", "pushd", "popd", "dirs", "z", "pwd", "ls", "ll", "la", "l", "clear", "reset", "cls"),
    *("exit", "logout", "history", "jobs", "fg", "bg", "..", "..."),
)
OWN_COMMANDS = ("emit", "engram")
_MOST_COMMIT_FILES = 100


class Exclusions:
    """The settings and pauses as they stand when it is made. Raises `Refused` on a bad setting."""

    def __init__(self, home: Home) -> None:
        config = Config(home)
        self._pauses = pauses.read(home)
        self._patterns = config.get("capture", "ignore_commands", list[str]())
        self._folders = config.get("capture", "ignore_folders", list[str]())
        self._folders = self._folders + config.denied_globs()
        self.command_ttl = _command_ttl(config)

    def paused_at(self, epoch_seconds: float) -> bool:
        return pauses.covering(self._pauses, epoch_seconds) is not None

    def paused_between(self, began: float, ended: float) -> bool:
        return any(start <= ended and began < end for start, end in self._pauses)

    def ignores_folder(self, path: str | os.PathLike[str]) -> bool:
        """The user's ignored folders and denied paths, with all that is in them."""
        return policy.denied(os.fspath(path), self._folders) is not None

    def ignores_command(self, text: str) -> bool:
        """`text` as it was typed, leading space included."""
        if not text.strip() or text[0] in " \t":
            return True
        return (
            all(program in TRIVIA for program in _programs(text))
            or runs_engram(text)
            or self.matches_pattern(text)
        )

    def matches_pattern(self, text: str) -> bool:
        """Whether one of the user's patterns matches the line, or any command in it."""
        if not self._patterns:
            return False
        from fnmatch import fnmatchcase

        from buffer.shell_syntax import from_program, simple_commands

        parts = simple_commands(text)
        return any(
            fnmatchcase(candidate, glob)
            for candidate in (text.strip(), *parts, *map(from_program, parts))
            for pattern in filter(None, map(str.strip, self._patterns))
            for glob in (pattern, f"{pattern} *")
        )


def runs_engram(text: str) -> bool:
    """Such a line may hold the very text that it forgets or purges."""
    substitutions = text.split("$(")[1:]  # these run even within double quotes
    return any(name in OWN_COMMANDS for part in (text, *substitutions) for name in _programs(part))


def _programs(text: str) -> list[str]:
    from buffer.shell_syntax import program_of, simple_commands

    return [program_of(part) for part in simple_commands(text)]


def _command_ttl(config: Config) -> str | None:
    ttl = config.get("capture", "command_ttl", DEFAULT_COMMAND_TTL)
    if ttl.strip().lower() == "never":
        return None
    try:
        clock.parse_duration(ttl)
    except Refused as error:
        raise Refused(f"{config.path}: [capture] command_ttl: {error}, or never") from error
    return ttl


def command_fields(
    text: str,
    *,
    ttl: str | None,
    started: float | None = None,
    exit_code: int | None = None,
    duration: float | None = None,
    cwd: str | None = None,
    branch: str | None = None,
) -> Foreign:
    """`ttl` is `Exclusions.command_ttl`. Times are in seconds. What is unknown is left out."""
    data = {
        "exit": exit_code,
        "duration": None if duration is None else round(max(duration, 0), 3),
        "cwd": cwd,
        "branch": branch,
    }
    return _known(
        {"text": text, "kind": "command", "at": started, "ttl": ttl, "data": _known(data)}
    )


def commit_fields(
    sha: str, message: str, *, author: str, committed: float, files: Sequence[str] = ()
) -> Foreign:
    """To be drafted with `global_key=True`. The arguments are `%H`, `%B`, `%an` and `%ct` in git.

    It holds only what the commit itself says, so that a hook and a later scan agree.
    """
    data = {"sha": sha, "author": author, "changed": sorted(files)[:_MOST_COMMIT_FILES] or None}
    return {
        "text": message.strip() or f"Commit {sha[:12]}, with no message",
        "kind": "commit",
        "key": f"commit/{sha}",
        "at": committed,
        "data": _known(data),
    }


def readable(from_system: str) -> str:
    """A path or an argument, which may be any bytes, as text."""
    return os.fsencode(from_system).decode(errors="replace")


def _known(fields: Foreign) -> Foreign:
    return {name: value for name, value in fields.items() if value is not None}
