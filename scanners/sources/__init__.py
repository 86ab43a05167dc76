"""One module a source. Its `units(machine)` finds the files, and says how each is read."""

from __future__ import annotations

import importlib
import keyword
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Protocol, cast

from buffer.errors import UsageError

if TYPE_CHECKING:
    from scanners.machine import Machine
    from scanners.records import Unit

AGENTS = (
    *("cursor", "claude-code", "codex", "gemini-cli", "copilot", "opencode", "antigravity"),
    *("windsurf", "copilot-cli", "qwen-code", "kiro", "cline", "roo", "kilo", "zed", "goose"),
    *("continue", "droid", "amp", "pi", "kimi-code", "openclaw"),
    "aider",  # its files lie in the projects that the others have met
)
# atuin knows most about a command, so it comes first.
SHELLS = ("atuin", "nushell", "zsh", "fish", "bash", "powershell")
# git comes last, since the others meet the folders of projects.
NAMES = (*AGENTS, "local-history", *SHELLS, "git")
_ALIASES = {
    "shell": SHELLS,
    "claude": ("claude-code",),
    "claude-desktop": ("claude-code",),
    "gemini": ("gemini-cli",),
    "copilot-chat": ("copilot",),
    "qwen": ("qwen-code",),
    "kimi": ("kimi-code",),
    "vscode": ("copilot", "local-history"),
}


class Source(Protocol):
    def units(self, machine: Machine) -> Iterable[Unit]: ...


def module(name: str) -> Source:
    file = name.replace("-", "_") + "_" * keyword.iskeyword(name)
    return cast("Source", importlib.import_module(f"{__name__}.{file}"))


def named(typed: Sequence[str]) -> list[str]:
    """The sources that these words name, or all of them."""
    wanted = set()
    for word in typed:
        name = word.strip().lower().replace("_", "-")
        if name not in NAMES and name not in _ALIASES:
            raise UsageError(f"unknown source {word[:60]!r}; the sources are {', '.join(NAMES)}")
        wanted |= set(_ALIASES.get(name, [name]))
    return [name for name in NAMES if name in wanted or not typed]
