"""What the person has denied or switched off in an agent's own settings."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

from buffer.errors import Refused
from buffer.records import Foreign
from engram.agents.documents import Document
from engram.agents.paths import located_all
from engram.agents.table import AGENTS

TOOL = "mcp__engram__"  # before a tool's name, so that a tool can be judged like a command
_SHELL_RULE = re.compile(r"(?:Bash|Shell|ShellTool|run_shell_command|command)(?:\((.*)\))?")
_PREFIX_RULE = re.compile(r"^\s*prefix_rule\((.*?)\)\s*(?:#[^\n]*)?$", re.DOTALL | re.MULTILINE)
_WORD_OR_CHOICE = re.compile(r"""\[[^\[\]]*\]|"[^"]*"|'[^']*'""")


@dataclass
class Rule:
    pattern: str  # of command lines or tools, with * and ?
    said: str  # as the person would know it
    denies: bool = True
    prevails: bool = False  # the agent is known to obey it, whatever Engram allows

    def covers(self, subject: str) -> bool:
        """Whatever the arguments."""
        if (is_tool := subject.startswith(TOOL)) != self.pattern.startswith("mcp_"):
            return False
        return _matches(subject if is_tool else f"{subject} \0", self.pattern)

    def overlaps(self, subject: str) -> bool:
        """With some arguments."""
        if subject.startswith(TOOL) or self.pattern.startswith("mcp_"):
            return self.covers(subject)
        head, star, _ = self.pattern.partition("*")
        agrees = all(ours in ("?", its) for ours, its in zip(head, f"{subject} ", strict=False))
        return agrees and (bool(star) or len(head) >= len(subject))


def denied(agent: str, subjects: list[str]) -> dict[str, str]:
    """The commands and tools that Engram must not allow, each with the setting that says so."""
    reasons = {}
    for reader, files in AGENTS[agent]["allow"].get("denials", {}).items():
        for path in located_all(files):
            try:
                found = list(_READERS[reader](Document(path, set()), subjects))
            except (Refused, OSError, TypeError, AttributeError):
                found = [Rule(each, "rules that cannot be read") for each in ("*", "mcp_*")]
            for subject in subjects:
                if rule := _denial(subject, found):
                    reasons[subject] = f"{rule.said} in {path}"
    return reasons


def _denial(subject: str, rules: list[Rule]) -> Rule | None:
    for rule in reversed(rules):
        if rule.covers(subject):  # perhaps an allowance of their own, which lifts what came before
            return rule if rule.denies else None
        if rule.denies and not rule.prevails and rule.overlaps(subject):
            return rule
    return None


def switched_off(agent: str) -> Iterator[tuple[str, str]]:
    """Each part that the agent will not use, and the setting that says so."""
    row = AGENTS[agent]
    entry = (row["mcp"]["key"], "engram")  # the key may hold a dot
    usual = [("mcp", (*entry, "disabled"), True, ()), ("mcp", (*entry, "enabled"), False, ())]
    its_own = [
        (part, tuple(setting.split(".")), off, tuple(file))
        for part, setting, off, *file in row.get("switches", ())
    ]
    for part, keys, off, file in (*usual, *its_own):
        for path in located_all([*file] or row["mcp"]["file"]):
            try:
                value = Document(path, set()).get(keys)
            except (Refused, OSError):  # the agent cannot read it either
                continue
            if isinstance(off, str):
                is_off = isinstance(value, list) and any(off in str(each) for each in value)
            else:
                is_off = value is off
            if is_off:
                yield part, f"{'.'.join(keys)} in {path}"


def _lists(document: Document, _: list[str], *, prevails: bool = True) -> Iterator[Rule]:
    for keys in (("permissions", "deny"), ("permissions", "ask"), ("tools", "exclude")):
        for entry in document.get(keys) or ():
            said = f'"{entry}" under {".".join(keys)}'
            if shell := _SHELL_RULE.fullmatch(entry):
                yield Rule(_prefixed(shell[1] or "*"), said, prevails=prevails)
            elif entry.startswith("mcp_"):
                yield Rule(f"{entry}__*" if f"{entry}__" == TOOL else entry, said)


def _opencode(document: Document, subjects: list[str]) -> Iterator[Rule]:
    """The last rule that matches wins. To ask about everything denies nothing."""
    ours = [f"{subject} *" for subject in subjects]
    tools = {name: "deny" for name, on in (document.get(("tools",)) or {}).items() if not on}
    for setting, members in (("tools", tools), ("permission", document.get(("permission",)))):
        for tool, patterns in _as_object(members).items():
            for pattern, action in _as_object(patterns).items() if _matches("bash", tool) else ():
                said = (
                    f'the rule "{pattern if isinstance(patterns, dict) else tool}" under {setting}'
                )
                if action == "deny" or (action == "ask" and pattern != "*"):
                    yield Rule(pattern, said)
                # Engram's own rules lift nothing, and neither does a tool's wildcard, which
                # may be merged in before the denial.
                elif (tool, action) == ("bash", "allow") and pattern not in ours:
                    yield Rule(pattern, said, denies=False)
    for rule in document.get(("permissions",)) or ():  # OpenCode 2's own form, which comes last
        pattern, effect = rule.get("resource", "*"), rule.get("effect")
        if _matches("shell", rule.get("action", "*")) and (effect, pattern) != ("ask", "*"):
            yield Rule(pattern, f'the rule "{pattern}" under permissions', effect != "allow")


def _gemini(document: Document, _: list[str]) -> Iterator[Rule]:
    """Engram's rules have priority 0, so only a rule of that priority could lose to them."""
    for rule in document.get(("rule",)) or ():
        conditional = rule.keys() & {"commandRegex", "argsPattern", "modes", "interactive"}
        if rule.get("decision") == "allow" or (conditional and rule.get("priority")):
            continue
        said, prevails = f"a rule to {rule.get('decision')}", bool(rule.get("priority"))
        for tool in _as_list(rule.get("toolName", "*")):
            if "mcpName" not in rule and _matches("run_shell_command", tool):
                for prefix in _as_list(rule.get("commandPrefix", "*")):
                    yield Rule(_prefixed(prefix), said, prevails=prevails)
            if _matches("engram", rule.get("mcpName", "")) or tool.startswith("mcp_engram_"):
                yield Rule(TOOL + tool.removeprefix("mcp_engram_"), said)
            elif "mcpName" not in rule and tool in ("*", "mcp_*"):
                yield Rule(f"{TOOL}*", said)


def _codex(document: Document, _: list[str]) -> Iterator[Rule]:
    """The strictest rule wins. But a command that is allowed runs outside the sandbox."""
    if document.path.suffix == ".toml":
        profile = document.get(("profile",))
        mode = profile and document.get(("profiles", profile, "sandbox_mode"))
        if (mode or document.get(("sandbox_mode",))) == "read-only":
            yield Rule("*", 'sandbox_mode = "read-only"')
        return
    for arguments in _PREFIX_RULE.findall(document.text or ""):
        decision = re.search(r"""decision\s*=\s*["'](forbidden|prompt)""", arguments)
        if decision and (listed := re.search(r"pattern\s*=\s*\[([^=]*)\]", arguments)):
            prefixes = [""]
            for element in _WORD_OR_CHOICE.findall(listed[1])[:3]:
                words = re.findall(r"[^\"'\[\],\s]+", element)
                prefixes = [f"{prefix}{word} " for prefix in prefixes for word in words]
            for prefix in prefixes:
                yield Rule(f"{prefix}*", f'a "{decision[1]}" rule', prevails=True)


def _vscode(document: Document, subjects: list[str]) -> Iterator[Rule]:
    """A rule of `false` wins over any `true`. A name is a prefix, or a /regular expression/."""
    for name, value in (document.get(("chat.tools.terminal.autoApprove",)) or {}).items():
        if (value.get("approve") if isinstance(value, dict) else value) is not False:
            if value is None and name in subjects:
                yield Rule(_prefixed(name), f'"{name}": null')
            continue
        patterns = [name]
        if expression := re.fullmatch(r"/(.+)/[a-z]*", name):
            try:
                patterns = list(filter(re.compile(expression[1]).search, subjects))
            except re.error:  # JavaScript's own syntax
                continue
        yield from (Rule(_prefixed(each), f'"{name}": false', prevails=True) for each in patterns)


def _windsurf(document: Document, _: list[str]) -> Iterator[Rule]:
    for prefix in document.get(("windsurf.cascadeCommandsDenyList",)) or ():
        yield Rule(_prefixed(prefix), f'"{prefix}" on the deny list')


def _prefixed(prefix: str) -> str:
    prefix = prefix.strip().removesuffix(":*")
    return prefix if prefix.endswith("*") else f"{prefix} *"


def _matches(text: str, pattern: str) -> bool:
    return fnmatchcase(text, pattern.replace("[", "[[]"))


def _as_object(value: Any) -> Foreign:
    return {"*": value} if isinstance(value, str) else value or {}


def _as_list(value: Any) -> list[str]:
    return [value] if isinstance(value, str) else list(value)


_READERS: dict[str, Callable[[Document, list[str]], Iterator[Rule]]] = {
    "lists": _lists,
    "unranked lists": partial(_lists, prevails=False),
    "opencode": _opencode,
    "gemini": _gemini,
    "codex": _codex,
    "vscode": _vscode,
    "windsurf": _windsurf,
}
