"""Where agents keep their files on this machine, and where Engram's own command is."""

from __future__ import annotations

import os
import shutil
import sys
import sysconfig
from pathlib import Path


def located(templates: str | list[str]) -> Path:
    """A path from the table. Of several, the first that exists, or else the last."""
    paths = _expanded(templates)
    return next((path for path in paths if path.exists()), paths[-1])


def located_all(templates: str | list[str]) -> list[Path]:
    """Those that exist. A file's name may hold a wildcard."""
    found = (each for path in _expanded(templates) for each in sorted(path.parent.glob(path.name)))
    return list(dict.fromkeys(found))


def _expanded(templates: str | list[str]) -> list[Path]:
    listed = [templates] if isinstance(templates, str) else templates
    return [Path(each.format(**_folders())).expanduser().absolute() for each in listed]


def _folders() -> dict[str, str]:
    def setting(variable: str, default: str) -> str:
        return os.environ.get(variable) or default

    config, goose = setting("XDG_CONFIG_HOME", "~/.config"), setting("GOOSE_PATH_ROOT", "")
    return {
        "config": config,
        "apps": "~/Library/Application Support" if sys.platform == "darwin" else config,
        "claude": setting("CLAUDE_CONFIG_DIR", "~/.claude"),
        "claude_state": setting("CLAUDE_CONFIG_DIR", "~") + "/.claude.json",
        "codex": setting("CODEX_HOME", "~/.codex"),
        "gemini": setting("GEMINI_CLI_HOME", "~") + "/.gemini",
        "copilot": setting("COPILOT_HOME", "~/.copilot"),
        "cline": setting("CLINE_DIR", "~/.cline"),
        "cline_data": setting("CLINE_DATA_DIR", setting("CLINE_DIR", "~/.cline") + "/data"),
        "continue": setting("CONTINUE_GLOBAL_DIR", "~/.continue"),
        "goose": f"{goose}/config" if goose else f"{config}/goose",
        "kimi": setting("KIMI_CODE_HOME", "~/.kimi-code"),
        "zsh": setting("ZDOTDIR", "~"),
    }


def is_in_a_cache(command: str) -> bool:
    """As when `uvx` or `pipx run` started it."""
    return not {".cache", "Caches"}.isdisjoint(Path(command).parts)


def engram_command() -> str:
    """Through the link on PATH if there is one, since that outlives an upgrade."""
    running = Path(sys.argv[0]).absolute()
    own = running if running.name == "engram" else Path(sysconfig.get_path("scripts"), "engram")
    on_path = shutil.which("engram")
    return os.path.abspath(on_path if on_path and own.resolve() == Path(on_path).resolve() else own)
