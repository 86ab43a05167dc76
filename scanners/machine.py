"""Where programs keep their history on this machine."""

from __future__ import annotations

import glob
import os
from collections.abc import Callable, Mapping
from urllib.parse import unquote, urlsplit

from buffer.records import Foreign
from scanners import files

# A scheduled scan gets these as they were in the shell where `engram scan` was run.
VARIABLES = (
    *("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "WSL_DISTRO_NAME", "HISTFILE", "ZDOTDIR"),
    *("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "CURSOR_CONFIG_DIR"),
    *("ATUIN_CONFIG_DIR", "SHELL", "COPILOT_HOME", "QWEN_HOME", "QWEN_RUNTIME_DIR", "CLINE_DIR"),
    *("CLINE_DATA_DIR", "AIDER_CHAT_HISTORY_FILE", "GOOSE_PATH_ROOT", "CONTINUE_GLOBAL_DIR"),
    *("PI_CODING_AGENT_DIR", "KIMI_CODE_HOME", "OPENCLAW_STATE_DIR"),
)
VS_CODES = ("Code", "Code - Insiders", "Code - OSS", "VSCodium")
_REMOTE_SERVERS = {
    "Code": ".vscode-server",
    "Code - Insiders": ".vscode-server-insiders",
    "Cursor": ".cursor-server",
    "Windsurf": ".windsurf-server",
}


class Machine:
    def __init__(
        self,
        variables: Mapping[str, str],
        known_folders: Callable[[], list[str]],
        excluded: Callable[[str], bool],
    ) -> None:
        self.excluded = excluded
        self.variables = variables
        self.known_folders = known_folders
        self.home = variables.get("HOME") or os.path.expanduser("~")
        self.config = self.folder("XDG_CONFIG_HOME", ".config")
        self.data = self.folder("XDG_DATA_HOME", ".local/share")

    def folder(self, variable: str, under_home: str) -> str:
        return self.expanded(self.variables.get(variable) or under_home)

    def expanded(self, path: str) -> str:
        return os.path.normpath(os.path.join(self.home, path.removeprefix("~/")))

    def history_file(self, shell: str) -> list[str]:
        """An exported `HISTFILE`, which belongs to the shell that it names, or the login shell."""
        path = self.variables.get("HISTFILE", "")
        named = [each for each in ("bash", "zsh") if each in os.path.basename(path)]
        owner = named[0] if named else os.path.basename(self.variables.get("SHELL", "bash"))
        return [self.expanded(path)] if path and owner == shell else []

    def applications(self, name: str) -> list[str]:
        """A desktop application's own folders, on Linux, on macOS, and in Windows under WSL."""
        roots = [self.config, f"{self.home}/Library/Application Support"]
        if self.variables.get("WSL_DISTRO_NAME"):
            roots += glob.glob("/mnt/c/Users/*/AppData/Roaming")
        return [folder for root in roots if os.path.isdir(folder := f"{root}/{name}")]

    def editors(self, *names: str) -> list[str]:
        """The `User` folders of VS Code and its forks."""
        folders = [folder for name in names for folder in self.applications(name)]
        folders += [f"{self.home}/{_REMOTE_SERVERS[n]}/data" for n in names if n in _REMOTE_SERVERS]
        return [user for folder in folders if os.path.isdir(user := f"{folder}/User")]


def path_of(uri: str) -> str | None:
    """The path in an editor's URI. A Windows drive is given as WSL mounts it."""
    if "://" not in uri:
        return uri
    parts = urlsplit(uri)
    path = unquote(parts.path)
    if parts.scheme not in ("file", "vscode-remote"):
        return None
    if parts.netloc.lower() in ("wsl.localhost", "wsl$", "wsl%24"):
        return "/" + path[1:].partition("/")[2]
    return f"/mnt/{path[1].lower()}{path[3:]}" if path[2:3] == ":" else path


def workspace_folder(storage: str) -> str | None:
    """The folder that `workspaceStorage/<id>` belongs to: of several, the first."""
    described = files.side_file(f"{storage}/workspace.json")
    if "folder" in described:
        return path_of(described["folder"])
    if not (listing := path_of(described.get("workspace", ""))):
        return None
    first: Foreign = next(iter(files.side_file(listing).get("folders", ())), {})
    folder = first.get("path") or path_of(first.get("uri", "")) or ""
    return os.path.normpath(os.path.join(os.path.dirname(listing), folder))
