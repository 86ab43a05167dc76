"""From an agent's row in the table to the edits that wire it."""

from __future__ import annotations

import json
import shlex
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from buffer.home import Home
from buffer.records import Foreign
from engram.agents import denials
from engram.agents.edits import Block, Defaults, Edit, Hook, Link, Rules, Server, Whole, Withheld
from engram.agents.paths import engram_command, located, located_all
from engram.agents.table import AGENTS

if TYPE_CHECKING:
    from engram.agents.table import Allow, Instruction

Steps = list[tuple[str, Edit | Link]]  # each with the name of the part that it sets up

# Allowlists match prefixes, so `engram` alone would allow `engram purge`.
_ALLOWED_COMMANDS = [
    "emit",
    *(
        f"engram {name}"
        for name in ("search", "recent", "show", "history", "context", "agenda", "status")
    ),
]
_ALLOWED_TOOLS = ("search", "recent", "show", "context", "agenda", "remember", "feedback")


def is_installed(agent: str) -> bool:
    return any(located(folder).is_dir() for folder in AGENTS[agent]["folders"])


def texts_in_home(home: Home) -> Steps:
    """The one copy of each, which agents' folders link to."""
    return [
        ("instruction", Whole(_instruction_file(home), _text("instruction.md"))),
        ("skill", Whole(_skill_folder(home) / "SKILL.md", _text("SKILL.md"))),
    ]


def steps_for(agent: str, home: Home, *, removing: bool = False) -> Steps:
    row = AGENTS[agent]
    steps: Steps = [("mcp", server_of(agent, home))]
    if "hooks" in row:
        off = {} if removing else dict(denials.switched_off(agent))
        events = [event for event in row["hooks"]["events"] if f"{event} hook" not in off]
        steps += [("hooks", edit) for edit in _hooks(agent, events, home)]
    if "plugin" in row:
        script = _text("opencode.js").replace(
            "__ENGRAM_AND_HOME__", json.dumps([engram_command(), home.root])
        )
        steps.append(("hooks", Whole(located(row["plugin"]), script)))
    if "instruction" in row:
        steps.append(("instruction", _instruction(row["instruction"], home)))
    if "skills" in row:
        steps.append(("skill", Link(located(row["skills"]) / "engram", _skill_folder(home))))
    if "allow" in row:
        steps += [("allowlist", edit) for edit in _allowlist(agent)]
    return steps


def left_denied(agent: str) -> list[str]:
    """What to tell the person."""
    title, by_reason = AGENTS[agent]["title"], defaultdict(list)
    for subject, reason in _denied(agent).items():
        by_reason[reason].append(subject.replace(denials.TOOL, "the tool "))
    return [
        *(f"{title}: {part} left off, by {why}" for part, why in denials.switched_off(agent)),
        *(f"{title}: not allowed, by {why}: {', '.join(each)}" for why, each in by_reason.items()),
    ]


def server_of(agent: str, home: Home) -> Server:
    mcp = AGENTS[agent]["mcp"]
    env = {"ENGRAM_HOME": home.root} | mcp.get("env", {})
    shapes: dict[str, Foreign] = {
        "usual": {"command": engram_command(), "args": ["mcp"], "env": env},
        "opencode": {"type": "local", "command": [engram_command(), "mcp"], "environment": env},
        "goose": {"name": "engram", "cmd": engram_command(), "args": ["mcp"], "envs": env},
    }
    entry = {**mcp.get("extra", {}), **shapes[mcp.get("shape", "usual")]}
    return Server(located(mcp["file"]), (mcp["key"], "engram"), entry, mcp.get("at_first", {}))


def _hooks(agent: str, events: list[str], home: Home) -> Iterator[Edit]:
    hooks = AGENTS[agent]["hooks"]
    path, agent = located(hooks["file"]), hooks.get("named", agent)
    if "version" in hooks:
        yield Defaults(path, (), {"version": hooks["version"]})
    for event in events:
        name = hooks["events"][event]
        command = shlex.join([engram_command(), "hook", agent, event, "--home", home.root])
        action, timeout = {"type": "command", "command": command}, {"timeout": hooks["timeout"]}
        of_tools = event in ("tool", "failure") and "tools" in hooks
        shapes: dict[str, Foreign] = {
            "nested": ({"matcher": hooks["tools"]} if of_tools else {})
            | {"hooks": [action | timeout]},
            "flat": action | timeout,
            "bare": {"command": command} | timeout,
            "kiro": {"name": f"engram-{event}", "trigger": name, "action": action} | timeout,
        }
        keys = ("hooks",) if hooks["shape"] == "kiro" else ("hooks", name)
        yield Hook(path, keys, shapes[hooks["shape"]], f" hook {agent} {event} --home ")


def _instruction(how: Instruction, home: Home) -> Edit:
    if "block" in how:
        return Block(located(how["block"]), _text("instruction.md"))
    if "file" in how:
        return Whole(located(how["file"]), how.get("head", "") + _text("instruction.md"))
    return Rules(located(how["listed"]), tuple(how["key"]), [str(_instruction_file(home))])


def _allowlist(agent: str) -> Iterator[Edit]:
    allow, denied = AGENTS[agent]["allow"], _denied(agent)
    allowed = [subject for subject in _subjects(allow) if subject not in denied]
    if denied and ("key" in allow or not allowed):  # a block is otherwise replaced whole
        for path in located_all(allow["file"]):
            yield Withheld(_allowing(allow, path, list(denied)))
    if allowed:
        yield _allowing(allow, located(allow["file"]), allowed)


def _denied(agent: str) -> dict[str, str]:
    allow = AGENTS[agent].get("allow")
    return denials.denied(agent, _subjects(allow)) if allow else {}


def _subjects(allow: Allow) -> list[str]:
    return _ALLOWED_COMMANDS + [denials.TOOL + tool for tool in _ALLOWED_TOOLS if "tool" in allow]


def _allowing(allow: Allow, path: Path, subjects: list[str]) -> Rules | Defaults | Block:
    rules = [
        allow["tool"].format(tool=subject.removeprefix(denials.TOOL))
        if subject.startswith(denials.TOOL)
        else allow["rule"].format(command=subject, words=json.dumps(subject.split()))
        for subject in subjects
    ]
    if "key" not in allow:
        return Block(path, "\n".join(rules), "# {}")
    if "value" in allow:
        return Defaults(path, tuple(allow["key"]), dict.fromkeys(rules, allow["value"]))
    return Rules(path, tuple(allow["key"]), rules, allow.get("if_present", False))


def _instruction_file(home: Home) -> Path:
    return Path(home.path("agents", "instruction.md"))


def _skill_folder(home: Home) -> Path:
    return Path(home.path("agents", "skills", "engram"))


def _text(name: str) -> str:
    return (Path(__file__).parent / "texts" / name).read_text(encoding="utf-8")
