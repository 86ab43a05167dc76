"""`install` never widens what the person has denied."""

import json
import tomllib
from pathlib import Path

import pytest

from engram.agents import denials, setup
from engram.cli.checks.agents import check
from tests.engram.agents.test_install import install, read, snapshot, uninstall, write

OPENCODE = ".config/opencode/opencode.json"
VSCODE, APPROVE = ".config/Code/User/settings.json", "chat.tools.terminal.autoApprove"
WINDSURF, ANTIGRAVITY = (
    ".config/Windsurf/User/settings.json",
    ".gemini/antigravity-cli/settings.json",
)
READS = {"search", "recent", "show", "history", "context", "agenda", "status"}
ALL = {"emit", *READS}
RULES_IN = {
    "opencode": f"{OPENCODE}*",
    "claude-code": ".claude/settings.json",
    "qwen-code": ".qwen/settings.json",
    "codex": ".codex/rules/engram.rules",
    "gemini-cli": ".gemini/policies/engram.toml",
    "vscode": VSCODE,
    "windsurf": WINDSURF,
    "antigravity": ANTIGRAVITY,
    "cursor": ".cursor/permissions.json",
}


def bash(rules):
    return {"permission": {"bash": rules}}


def policy(fields):
    return f'[[rule]]\ndecision = "deny"\ntoolName = "run_shell_command"\n{fields}\n'


CASES = [
    ("opencode", OPENCODE, bash({"*": "deny", "git *": "allow"}), ALL),
    ("opencode", OPENCODE, {"permission": {"*": "deny"}}, ALL),
    (
        "opencode",
        OPENCODE,
        {"permissions": [{"action": "shell", "resource": "emit *", "effect": "deny"}]},
        {"emit"},
    ),
    ("opencode", OPENCODE, {"permission": {"b?s*": {"e*": "deny"}}}, ALL),
    ("opencode", OPENCODE, {"tools": {"bash": False}}, ALL),
    ("opencode", OPENCODE, bash({"* --all-projects*": "deny"}), ALL),
    ("opencode", OPENCODE, bash({"engram *": "ask"}), READS),
    ("opencode", OPENCODE, bash({"engram *": "deny", "*": "ask"}), READS),
    (
        "opencode",
        OPENCODE,
        bash({"emit --key *": "deny", "engram status": "deny"}),
        {"emit", "status"},
    ),
    ("opencode", OPENCODE, bash({"*": "deny", "engram *": "allow"}), {"emit"}),
    ("opencode", OPENCODE, bash({"*": "ask", "rm *": "deny", "emitter *": "deny"}), set()),
    ("opencode", ".config/opencode/config.json", bash("deny"), ALL),
    ("opencode", ".config/opencode/config.json", "{", ALL),
    ("claude-code", ".claude/settings.json", {"permissions": {"deny": ["Bash"]}}, ALL),
    ("claude-code", ".claude/settings.json", {"permissions": {"ask": ["Bash(engram:*)"]}}, READS),
    ("claude-code", ".claude/settings.json", {"permissions": {"deny": ["Bash(* -f)"]}}, set()),
    ("qwen-code", ".qwen/settings.json", {"tools": {"exclude": ["run_shell_command"]}}, ALL),
    ("codex", ".codex/config.toml", 'sandbox_mode = "read-only"\n', ALL),
    (
        "codex",
        ".codex/rules/mine.rules",
        'prefix_rule(\n  pattern = ["engram", ["show", "purge"]],\n  decision = "forbidden",\n)\n',
        {"show"},
    ),
    ("gemini-cli", ".gemini/policies/mine.toml", policy("priority = 0"), ALL),
    ("gemini-cli", ".gemini/policies/z.toml", policy('priority = 0\ncommandRegex = ".*x"'), ALL),
    ("gemini-cli", ".gemini/policies/z.toml", policy('priority = 9\ncommandRegex = ".*x"'), set()),
    (
        "gemini-cli",
        ".gemini/policies/z.toml",
        policy('priority = 9\ncommandPrefix = "emit"'),
        {"emit"},
    ),
    ("vscode", VSCODE, {APPROVE: {"/.*/": False}}, ALL),
    ("vscode", VSCODE, {APPROVE: {"engram": {"approve": False}, "rm": False}}, READS),
    ("vscode", VSCODE, {APPROVE: {"emit": None}}, {"emit"}),
    ("windsurf", WINDSURF, {"windsurf.cascadeCommandsDenyList": ["emit --key"]}, {"emit"}),
    ("antigravity", ANTIGRAVITY, {"permissions": {"deny": ["command(*)"]}}, ALL),
    ("cursor", ".cursor/cli-config.json", {"permissions": {"deny": ["Shell(engram)"]}}, READS),
]


def allowed(agent):
    """The last word of each command that Engram's rules allow."""
    files = [each for each in Path.home().glob(RULES_IN[agent]) if "backup" not in each.name]
    text = "".join(each.read_text() for each in files)
    for file in files if agent in ("opencode", "vscode") else ():
        settings = read(file)
        rules = settings.get(APPROVE) or settings.get("permission", {}).get("bash", {})
        text = " ".join(f'"{name}"' for name, value in rules.items() if value in ("allow", True))
    endings = (' *"', ' *)"', '",', '"]', '"\n', '" ', ')"')
    starts = dict.fromkeys(READS, ("engram ", '"engram", "')) | {"emit": ('"', "(")}
    return {w for w in ALL if any(s + w + e in f"{text} " for s in starts[w] for e in endings)}


@pytest.mark.parametrize("widened_before", [False, True])
@pytest.mark.parametrize(("agent", "file", "settings", "denied"), CASES)
def test_what_is_denied_stays_denied(
    box, monkeypatch, agent, file, settings, denied, widened_before
):
    write(".cursor/permissions.json", '{"terminalAllowlist": ["git"]}')
    path = write(file, settings if isinstance(settings, str) else json.dumps(settings, indent=2))
    before = snapshot(box)
    if widened_before:
        with monkeypatch.context() as patch:
            patch.setattr(denials, "denied", lambda *_: {})
            install(box, agent)
        if settings == {APPROVE: {"emit": None}}:  # which that install wrote over
            before[file] = None
            write(file, json.dumps(read(file) | {APPROVE: read(file)[APPROVE] | {"emit": None}}))
    outcome = install(box, agent)
    assert outcome["ok"]
    assert allowed(agent) == ALL - denied
    assert [str(path) in line for line in outcome["left_denied"]][:1] == [True] * bool(denied)
    assert not setup.widened(agent, box.home)
    assert {step["status"] for step in install(box, agent)["steps"]} == {"unchanged"}
    uninstall(box, agent)
    assert allowed(agent) == set()
    assert before[file] in (None, path.read_bytes())


def test_doctor_finds_a_widened_file_and_install_mends_it_and_says_so(box):
    write(OPENCODE, json.dumps(bash({"*": "ask", "engram show *": "allow"})))
    install(box, "opencode")
    write(OPENCODE, Path(OPENCODE).read_text().replace('"ask"', '"deny"'))
    write(f"{OPENCODE}c", "{}")  # which takes Engram's entries from now on
    said = box.engram("install", "opencode")
    assert "took back what you deny" in said.stdout
    assert 'not allowed, by the rule "*" under permission' in said.stderr
    assert read(OPENCODE)["permission"] == {"bash": {"*": "deny", "engram show *": "allow"}}
    assert "permission" not in read(f"{OPENCODE}c")

    install(box, "codex")
    write(
        ".codex/config.toml",
        f'sandbox_mode = "read-only"\n{Path(".codex/config.toml").read_text()}',
    )
    [found] = [each for each in check(box.home) if each["severity"] != "ok"]
    assert "engram.rules allow what you denied" in found["problem"]


def test_a_denied_tool_gets_no_rule(box):
    write(".claude/settings.json", '{"permissions": {"deny": ["mcp__engram"]}}')
    denial = '[[rule]]\ndecision = "deny"\npriority = 0\nmcpName = "engram"\ntoolName = "remember"'
    write(".gemini/policies/mine.toml", denial)
    install(box, "claude", "gemini")
    assert "mcp__" not in "".join(read(".claude/settings.json")["permissions"]["allow"])
    rules = tomllib.loads(Path(".gemini/policies/engram.toml").read_text())["rule"]
    assert {"search", "remember"} & {rule["toolName"] for rule in rules} == {"search"}


def test_servers_and_hooks_that_were_switched_off_stay_off_when_the_home_moves(box, other_box):
    def change(name, edit):
        settings = read(name)
        edit(settings)
        write(name, json.dumps(settings))

    install(box, "kiro", "gemini", "opencode", "claude")
    started = read(".gemini/settings.json")["hooks"]["SessionStart"]
    by_command = {"disabled": [started[0]["hooks"][0]["command"]]}
    change(".gemini/settings.json", lambda s: s.update(hooksConfig=by_command))
    change(".kiro/hooks/engram.json", lambda s: s["hooks"][0].update(enabled=False))
    change(".kiro/settings/mcp.json", lambda s: s["mcpServers"]["engram"].update(disabled=True))
    change(OPENCODE, lambda s: s["mcp"]["engram"].update(enabled=False))
    change(".claude/settings.json", lambda s: s.update(disableAllHooks=True))
    moved = other_box()
    told = install(moved, "kiro", "gemini", "opencode", "claude")["left_denied"]
    assert [line.partition(" left off")[0] for line in told] == [
        *("Kiro: mcp", "Gemini CLI: start hook", "OpenCode: mcp", "Claude Code: hooks")
    ]
    hook, _ = read(".kiro/hooks/engram.json")["hooks"]
    assert (hook["enabled"], str(moved.path) in hook["action"]["command"]) == (False, True)
    assert read(".gemini/settings.json")["hooks"]["SessionStart"] == started
    assert read(".kiro/settings/mcp.json")["mcpServers"]["engram"]["disabled"] is True
    assert read(OPENCODE)["mcp"]["engram"]["enabled"] is False
    uninstall(moved, "gemini")
    assert not read(".gemini/settings.json")["hooks"]["SessionStart"]
