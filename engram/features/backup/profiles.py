"""Editors' and agents' settings in an archive. Only listed files are read, and none is written."""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypedDict

import orjson

from buffer import durable, policy
from buffer.errors import Refused

Locate = Callable[[str], Path]  # fills in a folder's template for this machine
_LARGEST = 1024 * 1024
_EXTENSIONS = "extensions/extensions.json"
_EDITOR = "settings.json keybindings.json mcp.json snippets/* prompts/*.md"
_EDITOR += "".join(f" profiles/*/{each}" for each in _EDITOR.split())
_PLACES = {
    "vscode": ("{apps}/Code/User", _EDITOR),
    "vscode-home": ("~/.vscode", _EXTENSIONS),
    "copilot": ("~/.copilot", "mcp-config.json copilot-instructions.md instructions/*.md"),
    "cursor": ("{apps}/Cursor/User", _EDITOR),
    "cursor-home": ("~/.cursor", f"mcp.json hooks.json rules/**/*.md* commands/*.md {_EXTENSIONS}"),
    "windsurf": ("{apps}/Windsurf/User", _EDITOR),
    "windsurf-home": ("~/.windsurf", _EXTENSIONS),
    "codeium": ("~/.codeium/windsurf", "mcp_config.json memories/global_rules.md"),
    "continue": ("{continue}", "config.yaml config.json mcpServers/*.json rules/**/*.md prompts/*"),
    "claude-code": (
        "{claude}",
        "settings.json keybindings.json CLAUDE.md rules/**/*.md commands/**/*.md agents/*.md",
    ),
    "claude-desktop": ("{apps}/Claude", "claude_desktop_config.json"),
    "codex": ("{codex}", "config.toml hooks.json AGENTS*.md rules/*.rules prompts/*.md"),
    "gemini-cli": ("{gemini}", "settings.json GEMINI.md commands/**/*.toml policies/*.toml"),
    "antigravity": ("~/.gemini", "*/mcp_config.json antigravity-cli/settings.json"),
    "opencode": ("{config}/opencode", "opencode.json opencode.jsonc AGENTS.md"),
    "kiro": ("~/.kiro", "settings/*.json steering/*.md hooks/*.json"),
    "qwen-code": ("~/.qwen", "settings.json QWEN.md commands/**/*.toml commands/**/*.md"),
    "cline": ("{cline_data}", "settings/cline_mcp_settings.json"),
    "roo": ("~/.roo", "rules/**/*.md"),
    "kilo": ("{config}/kilo", "kilo.json kilo.jsonc AGENTS.md"),
    "zed": ("{config}/zed", "settings.json keymap.json snippets/* AGENTS.md"),
    "goose": ("{goose}", "config.yaml"),
    "droid": ("~/.factory", "settings.json mcp.json AGENTS.md"),
    "amp": ("{config}/amp", "settings.json settings.jsonc AGENTS.md"),
    "kimi-code": ("{kimi}", "mcp.json"),
}
# A server's variables and headers hold credentials under any name, so no value there is kept.
_STRING = r"""(?:"(?:\\.|[^"\\\n])*"|'[^'\n]*')"""
_SECTION = r"(?:envs?|environment|headers|http_headers)"
_SECTIONS = re.compile(
    rf"""\b{_SECTION}"?\s*[:=]\s*\{{(?://.*|{_STRING}|[^}}"])*+\}}"""  # JSON, and inline TOML
    rf"|\.{_SECTION}\].*(?:\n(?![ \t]*\[).*)*"  # a TOML table
)
_VALUE = re.compile(rf"({_STRING}|[\w-]+)(\s*[:=]\s*){_STRING}")
_YAML_SECTION = re.compile(rf"^( *){_SECTION}: *\n(?:\1 +.*\n?|\n)+", re.MULTILINE)
_YAML_VALUE = re.compile(r"^( +[^\s:]+: +)\S.*", re.MULTILINE)
_MASK = '"[masked]"'


class Profile(TypedDict):
    path: str  # a name from _PLACES, and then the path within that folder
    text: str


class Compared(TypedDict):
    path: str
    live: str
    state: str
    diff: str


def collect(locate: Locate, denied_globs: Sequence[str]) -> tuple[list[Profile], list[str]]:
    """The files, and a notice for each that was left out."""
    found: list[Profile] = []
    notices = []
    for name, path in _live_files(locate).items():
        try:
            for spelling in (path, path.resolve()):
                if reason := policy.denied(str(spelling), list(denied_globs)):
                    raise Refused(reason)
            found.append({"path": name, "text": _masked(path)})
        except (Refused, OSError, ValueError) as error:
            notices.append(f"{path} was left out: {error}.")
    return found, notices


def check(profile: object) -> None:
    match profile:
        case {"path": str(path), "text": str()}:
            if "/" in path and "\0" not in path and not {"", ".", ".."} & set(path.split("/")):
                return
    raise Refused("a profile has no text, or a path that leaves its folder")


def unpack(profiles: Iterable[Profile], folder: Path, locate: Locate) -> Iterator[Compared]:
    """`folder` must be new. Live files are masked like the archive's before they are compared."""
    folder.mkdir(mode=0o700)
    live_files = _live_files(locate)
    for profile in profiles:
        name, text = profile["path"], profile["text"]
        durable.write_file(str(folder / name), text.encode())
        state, diff, live = "missing here", "", live_files.get(name)
        try:
            if live:
                lines = _masked(live).splitlines(), text.splitlines()
                diff = "\n".join(difflib.unified_diff(*lines, str(live), name, lineterm=""))
                state = "differs" if diff else "same"
        except (Refused, OSError, ValueError) as error:
            state = f"not compared: {error}"
        yield {"path": name, "live": str(live or ""), "state": state, "diff": diff}


def _live_files(locate: Locate) -> dict[str, Path]:
    found = {}
    for place, (template, patterns) in _PLACES.items():
        root = locate(template)
        for pattern in patterns.split():
            for path in sorted(root.glob(pattern)):
                if path.is_file() and not path.name.startswith("."):
                    found[f"{place}/{path.relative_to(root).as_posix()}"] = path
    return found


def _masked(path: Path) -> str:
    if path.stat().st_size > _LARGEST:
        raise Refused("it is over the limit of 1 MiB")
    text = path.read_text(encoding="utf-8-sig")
    if path.match(_EXTENSIONS):  # the rest is about this machine
        try:
            listed = sorted({each["identifier"]["id"] for each in orjson.loads(text)})
        except (KeyError, TypeError):
            raise Refused("it is not a list of extensions") from None
        return orjson.dumps(listed, option=orjson.OPT_INDENT_2).decode()
    if path.suffix == ".yaml":
        text = _YAML_SECTION.sub(lambda found: _without_yaml_values(found[0]), text)
    if path.suffix in (".json", ".jsonc", ".toml", ".yaml"):
        text = _SECTIONS.sub(lambda found: _VALUE.sub(rf"\1\2{_MASK}", found[0]), text)
    return policy.mask(text)[0]


def _without_yaml_values(section: str) -> str:
    return _YAML_VALUE.sub(rf"\1{_MASK}", section)
