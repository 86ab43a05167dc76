import json
import os
import plistlib
import re
import sys
import time
import tomllib
from pathlib import Path

import pytest
import yaml

from buffer.errors import Refused, UsageError
from engram.agents import jsonc, machine, setup
from engram.agents.paths import located
from engram.agents.table import AGENTS
from tests.sandbox import BIN

ENGRAM = str(BIN / "engram")
THEIRS = {
    ".claude.json": '{"numStartups":4,"mcpServers":{"db":{"command":"db"}}}',
    ".claude/settings.json": """{
\t"hooks": {
\t\t"SessionStart": [{"hooks": [{"type": "command", "command": "greet"}]}],
\t\t"Stop": [{"hooks": [{"type": "command", "command": "engram-like"}]}]
\t},
\t"permissions": {"allow": ["Bash(emit *)"]}
}
""",
    ".claude/CLAUDE.md": "# Mine\n\nNo final line break",
    ".codex/config.toml": '# mine\nmodel = "x" # why\n\n[mcp_servers.db]\ncommand = "db"\n\n'
    "# about the next table\n[tui]\nnotifications = true\n",
    ".gemini/settings.json": '\ufeff{\r\n  // théme\r\n  "theme": "dark" // mine\r\n}\r\n',
    ".config/opencode/opencode.jsonc": '{\n  /* mine */\n  "mcp": {},\n  "x": "//",\n}\n',
    ".config/goose/config.yaml": "# mine\nextensions:\n  db: # why\n    cmd: db\nGOOSE_MODEL: x\n",
    ".config/zed/settings.json": '// Zed settings\n{\n  "vim_mode": true,\n}\n',
    ".cursor/permissions.json": '{"terminalAllowlist": ["git"]}\n',
}


def write(name, text):
    path = Path.home() / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def read(name):
    return jsonc.load((Path.home() / name).read_text(encoding="utf-8-sig"))


def snapshot(box, backups=True):
    return {
        str(path.relative_to(box.folder)): path.is_file() and path.read_bytes()
        for path in box.folder.rglob("*")
        if not path.is_relative_to(box.path) and (backups or path.suffix != ".engram-backup")
    }


def install(box, *agents, shell=False, service=False):
    return setup.install(box.home, agents, shell=shell, service=service, mode="write")


def uninstall(box, *agents):
    return setup.uninstall(box.home, agents, shell=False, service=False, mode="write")


@pytest.fixture
def lived_in(box):
    for row in AGENTS.values():
        located(row["folders"][0]).mkdir(parents=True, exist_ok=True)
    for name, text in THEIRS.items():
        write(name, text)
    return box


def test_a_second_run_changes_nothing_and_uninstall_restores_every_byte(lived_in):
    box, before = lived_in, snapshot(lived_in)
    assert box.json("install")["agents"] == list(AGENTS)
    installed = snapshot(box)
    assert {step["status"] for step in box.json("install")["steps"]} == {"unchanged"}
    assert snapshot(box) == installed
    for name, text in THEIRS.items():
        assert installed[name] != text.encode() == installed[f"{name}.engram-backup"]
    box.engram("uninstall")
    assert snapshot(box, backups=False) == before


def test_entries_have_the_documented_paths_and_shapes(lived_in):
    box = lived_in
    install(box)
    env = {"ENGRAM_HOME": str(box.path)}
    usual = {"command": ENGRAM, "args": ["mcp"], "env": env}
    assert read(".claude.json")["mcpServers"] == {
        "db": {"command": "db"},
        "engram": usual | {"type": "stdio"},
    }
    assert tomllib.loads(Path(".codex/config.toml").read_text())["mcp_servers"]["engram"] == usual
    assert read(".config/Code/User/mcp.json")["servers"]["engram"]["type"] == "stdio"
    assert read(".config/opencode/opencode.jsonc")["mcp"]["engram"] == {
        "type": "local",
        "command": [ENGRAM, "mcp"],
        "environment": env,
    }
    for name in (
        ".gemini/settings.json",
        ".qwen/settings.json",
        ".kiro/settings/mcp.json",
        ".config/Claude/claude_desktop_config.json",
        ".codeium/windsurf/mcp_config.json",
        ".gemini/config/mcp_config.json",
        ".cline/data/settings/cline_mcp_settings.json",
        ".config/Code/User/globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json",
        ".continue/mcpServers/engram.json",
        ".kimi-code/mcp.json",
    ):
        assert read(name)["mcpServers"]["engram"] == usual
    for name in (".copilot/mcp-config.json", ".factory/mcp.json"):
        assert read(name)["mcpServers"]["engram"] == usual | {"type": "stdio"}
    assert read(".config/zed/settings.json")["context_servers"]["engram"] == usual
    assert read(".config/amp/settings.json")["amp.mcpServers"]["engram"] == usual
    assert read(".config/kilo/kilo.json")["mcp"]["engram"]["command"] == [ENGRAM, "mcp"]
    goose = yaml.safe_load(Path(".config/goose/config.yaml").read_text())["extensions"]["engram"]
    assert (goose["cmd"], goose["envs"], goose["enabled"]) == (ENGRAM, env, True)
    assert len(read(".copilot/hooks/engram.json")["hooks"]["SessionStart"]) == 1
    theirs, ours = read(".claude/settings.json")["hooks"]["SessionStart"]
    assert theirs["hooks"][0]["command"] == "greet"
    command = f"{ENGRAM} hook claude-code start --home {box.path}"
    assert ours == {"hooks": [{"type": "command", "command": command, "timeout": 5}]}
    assert read(".gemini/settings.json")["hooks"]["BeforeAgent"][0]["hooks"][0]["timeout"] == 5000
    assert read(".cursor/hooks.json")["version"] == 1
    assert [hook["trigger"] for hook in read(".kiro/hooks/engram.json")["hooks"]] == [
        "SessionStart",
        "UserPromptSubmit",
    ]
    assert "name: engram" in Path(".claude/skills/engram/SKILL.md").read_text()
    assert Path(".gemini/GEMINI.md").read_text().count("engram:begin") == 1
    assert b"\n" not in Path(".gemini/settings.json").read_bytes().replace(b"\r\n", b"")


def test_allowlists_name_only_emit_and_reads_and_never_start_cursors(box):
    install(box, "Claude Code", "cursor", "codex", "gemini")
    commands = [r for r in read(".claude/settings.json")["permissions"]["allow"] if "Bash" in r]
    reads = ("search", "recent", "show", "history", "context", "agenda", "status")
    assert commands == ["Bash(emit *)", *(f"Bash(engram {name} *)" for name in reads)]
    assert '["engram"]' not in Path(".codex/rules/engram.rules").read_text()
    assert not Path(".cursor/permissions.json").exists()
    rules = tomllib.loads(Path(".gemini/policies/engram.toml").read_text())["rule"]
    prefixes = [rule["commandPrefix"] for rule in rules if "mcpName" not in rule]
    assert prefixes == ["emit", *(f"engram {name}" for name in reads)]


def test_dry_run_and_print_write_nothing(lived_in):
    box = lived_in
    write(".cursor/mcp.json", '{"mcpServers": {"db": {"env": {"DB_PASSWORD": "hunter2hunter2"}}}}')
    before = snapshot(box)
    diff = box.engram("install", "--dry-run").stdout
    assert f"+++ {box.folder}/.codex/config.toml" in diff
    assert "+[mcp_servers.engram]" in diff
    assert "hunter2" not in diff
    snippets = box.engram("install", "codex", "--print").stdout
    assert "[mcp_servers.engram]" in snippets
    assert "[tui]" not in snippets
    assert snapshot(box) == before
    assert os.listdir(box.path) == ["config.toml"]


def test_modes_and_symlinks_survive_and_the_backup_is_made_once(box):
    real = write("dotfiles/settings.json", "{}\n")
    real.chmod(0o640)
    Path(".qwen").mkdir()
    Path(".qwen/settings.json").symlink_to(real)
    install(box)
    assert "engram" in json.loads(real.read_text())["mcpServers"]
    real.write_text(real.read_text().replace("{", '{"later": 1,', 1))
    uninstall(box)
    assert json.loads(real.read_text()) == {"later": 1}
    assert Path(".qwen/settings.json").is_symlink()
    assert real.stat().st_mode & 0o777 == 0o640
    assert Path(".qwen/settings.json.engram-backup").read_text() == "{}\n"


@pytest.mark.parametrize(
    ("name", "content", "why"),
    [
        (".claude/settings.json", '{"a": 1\n"b": 2}', "line 2"),
        (".claude/settings.json", "[]", "not a JSON object"),
        (".claude/settings.json", '{"hooks": []}', "hooks is not an object"),
        (".claude/settings.json", "{}".encode("utf-16"), "UTF-8"),
        (".claude/CLAUDE.md", "<!-- engram:begin -->\nmine", "one pair"),
        (".codex/config.toml", "model = ", "cannot be parsed"),
        (".claude.json", '{"mcpServers": {"engram": {"command": "/opt/engram"}}}', "another"),
    ],
)
def test_a_file_that_cannot_be_edited_is_left_alone_and_named(box, name, content, why):
    path = write(name, content)
    before = path.read_bytes()
    outcome = install(box, "claude", "codex", "cursor")
    failed = [step for step in outcome["steps"] if step["status"] == "failed"]
    assert not outcome["ok"]
    assert {step["path"] for step in failed} == {str(path)}
    assert why in failed[0]["why"]
    assert "engram" in read(".cursor/mcp.json")["mcpServers"]
    uninstall(box)
    assert path.read_bytes() == before


def test_the_command_names_such_a_file_and_exits_1(box):
    path = write(".cursor/mcp.json", "{")
    assert str(path) in box.engram("install", code=1).stderr
    with pytest.raises(UsageError, match="claude-code"):
        install(box, "emacs")


def test_a_command_in_a_cache_is_not_wired(box, monkeypatch):
    monkeypatch.setattr(sys, "argv", [f"{box.folder}/.cache/uv/archive-v0/x/bin/engram"])
    with pytest.raises(Refused, match="uv tool install"):
        install(box, "codex")
    assert snapshot(box) == {}


def test_the_users_own_choices_outrank_ours(box):
    write(".config/opencode/opencode.json", '{"permission": {"bash": "ask"}}')
    write(".config/Code/User/settings.json", '{"chat.tools.terminal.autoApprove": {"emit": false}}')
    write(".claude/skills/engram/SKILL.md", "mine")
    assert install(box)["ok"]
    assert read(".config/opencode/opencode.json")["permission"] == {"bash": "ask"}
    assert (
        read(".config/Code/User/settings.json")["chat.tools.terminal.autoApprove"]["emit"] is False
    )
    settings = read(".claude/settings.json")
    settings["hooks"]["SessionStart"][0]["hooks"].append({"command": "mine"})
    write(".claude/settings.json", json.dumps(settings))
    assert uninstall(box)["ok"]
    assert read(".claude/settings.json") == {
        "hooks": {"SessionStart": [{"hooks": [{"command": "mine"}]}]}
    }
    assert Path(".claude/skills/engram/SKILL.md").read_text() == "mine"


def test_a_moved_home_replaces_our_entries_and_keeps_the_users_fields(box, other_box):
    install(box, "gemini", "codex")
    settings = read(".gemini/settings.json")
    settings["mcpServers"]["engram"]["env"]["MINE"] = "1"
    write(".gemini/settings.json", json.dumps(settings, indent=2))
    with Path(".codex/config.toml").open("a") as config:
        config.write("\n# about tui\n[tui]\nx = 1\n")
    moved = other_box(folder=box.folder / "it's here")
    install(moved, "gemini", "codex")
    settings = read(".gemini/settings.json")
    assert settings["mcpServers"]["engram"]["env"] == {"ENGRAM_HOME": str(moved.path), "MINE": "1"}
    (group,) = settings["hooks"]["SessionStart"]
    moved.save("Builds run on the blue runner")
    moved.call("drain")
    hook = box.run("sh", "-c", group["hooks"][0]["command"], env={"ENGRAM_HOOK_SECONDS": "60"})
    assert "blue runner" in hook.stdout
    uninstall(moved, "codex")
    assert Path(".codex/config.toml").read_text().strip() == "# about tui\n[tui]\nx = 1"


@pytest.mark.parametrize(
    "config",
    [
        "",
        "[mcp_servers]\n",
        'mcp_servers = { db = { command = "db" } }\n',
        'mcp_servers.db.command = "db"\n',
        '[mcp_servers.db]\ncommand = "db"',
        'model = "x"\n\n\n',
    ],
)
def test_every_spelling_of_a_toml_table_takes_the_entry(box, config):
    path = write(".codex/config.toml", config)
    assert install(box)["ok"]
    assert tomllib.loads(path.read_text())["mcp_servers"]["engram"]["command"] == ENGRAM
    assert uninstall(box)["ok"]
    assert tomllib.loads(path.read_text()) == tomllib.loads(config)
    assert path.read_text() == config or "{" in config  # tomlkit respaces an inline table


@pytest.mark.parametrize(
    "config", ["", "# mine", "a: 1", "extensions: {}\n", "extensions: {db: {cmd: db}}\r\n"]
)
def test_every_spelling_of_a_yaml_mapping_takes_the_entry(box, config):
    path = write(".config/goose/config.yaml", config)
    assert install(box)["ok"]
    assert yaml.safe_load(path.read_text())["extensions"]["engram"]["cmd"] == ENGRAM
    assert uninstall(box)["ok"]
    assert path.read_bytes().strip() == config.encode().strip()


def test_an_entry_that_goose_rewrote_and_switched_off_is_moved_and_stays_off(box, other_box):
    install(box, "goose")
    path = Path(".config/goose/config.yaml")
    settings = yaml.safe_load(path.read_text())
    settings["extensions"]["engram"] |= {"enabled": False, "args": ["old"]}
    path.write_text(yaml.safe_dump(settings) + "# mine\nz: 1\n")
    moved = other_box()
    assert "left off" in install(moved, "goose")["left_denied"][0]
    entry = yaml.safe_load(path.read_text())["extensions"]["engram"]
    assert (entry["enabled"], entry["args"]) == (False, ["mcp"])
    assert entry["envs"] == {"ENGRAM_HOME": str(moved.path)}
    assert uninstall(moved, "goose")["ok"]
    assert path.read_text() == "extensions:\n  {}\n# mine\nz: 1\n"


def test_what_two_agents_share_stays_until_the_last_one_goes(box):
    install(box, "gemini-cli", "antigravity", "codex")
    uninstall(box, "gemini-cli")
    assert "engram:begin" in Path(".gemini/GEMINI.md").read_text()
    assert Path(".agents/skills/engram/SKILL.md").exists()
    uninstall(box)
    assert snapshot(box) == {}


def test_agents_own_variables_move_their_files(box, monkeypatch):
    for variable in ("CODEX_HOME", "CLAUDE_CONFIG_DIR"):
        monkeypatch.setenv(variable, str(box.folder / variable))
        Path(variable).mkdir()
    assert install(box)["agents"] == ["claude-code", "codex"]
    assert Path("CODEX_HOME/config.toml").exists()
    assert Path("CLAUDE_CONFIG_DIR/.claude.json").exists()


def test_scans_are_offered_and_nothing_is_read_without_a_yes(box):
    write(".zsh_history", f": {int(time.time())}:0;docker compose up --build\n")
    assert "`engram scan`" in box.engram("install", "codex").stdout
    assert box.at_terminal("engram", "install", keys=[("[y/N]", "\n")]).returncode == 0
    assert not os.path.exists(box.home.log)
    assert box.at_terminal("engram", "install", keys=[("[y/N]", "y\n")]).returncode == 0
    assert "docker compose up" in box.call("recent")["hits"][0]["text"]
    assert "scan" not in box.at_terminal("engram", "install").stdout


def test_the_shell_hook_loads_in_a_real_shell(box, monkeypatch):
    monkeypatch.setenv("SHELL", "/bin/bash")
    write(".bashrc", "alias ll='ls -l'\n")
    install(box, shell=True)
    assert "engram" in box.run("bash", "-ic", "declare -F").stdout
    uninstall(box)
    assert Path(".bashrc").read_text() == "alias ll='ls -l'\n"


@pytest.mark.parametrize("theirs", [".bash_profile", ".profile"])
def test_on_macos_a_login_shell_loads_the_hook_and_no_profile_is_hidden(box, monkeypatch, theirs):
    monkeypatch.setenv("SHELL", "/bin/bash")
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr("buffer.durable.sync", os.fsync)
    write(theirs, "mine() { :; }\n")
    before = snapshot(box)
    install(box, shell=True)
    assert {"_engram_prompt", "mine"} <= set(box.run("bash", "-lic", "declare -F").stdout.split())
    uninstall(box)
    assert snapshot(box, backups=False) == before


LAUNCHCTL = """#!/bin/sh
echo "$@" >> "$HOME/calls"
case $1 in
  load) [ -e "$HOME/broken" ] && echo "Load failed: 5" >&2 || touch "$HOME/${3##*/}" ;;
  unload) rm "$HOME/${3##*/}" ;;
  list) [ -e "$HOME/$2.plist" ] ;;
esac"""


@pytest.mark.parametrize("platform", ["linux", "darwin"])
def test_services_are_written_and_handed_to_the_service_manager(box, monkeypatch, platform):
    for manager in ("systemctl", "launchctl"):
        write(f"bin/{manager}", LAUNCHCTL).chmod(0o755)
    monkeypatch.setenv("PATH", f"{box.folder}/bin:{os.environ['PATH']}")
    monkeypatch.setattr(sys, "platform", platform)
    monkeypatch.setattr("buffer.durable.sync", os.fsync)
    install(box, service=True)
    assert not machine.service_file("engram-telegram").exists()
    monkeypatch.setattr("emitters.telegram.settings.is_set_up", lambda home: True)
    assert install(box, service=True)["ok"]
    daemon, bot = (machine.service_file(name).read_bytes() for name in machine.SERVICES)
    if platform == "linux":
        assert f'ExecStart="{ENGRAM}" "serve" "--replace"\n'.encode() in daemon
        assert f'Environment="ENGRAM_HOME={box.path}"\n'.encode() in bot
        assert "--user enable --now engram-telegram.service" in Path("calls").read_text()
    else:
        assert plistlib.loads(bot)["ProgramArguments"] == [ENGRAM, "telegram"]
        assert plistlib.loads(daemon)["StandardErrorPath"] == box.home.daemon_log
    assert uninstall(box)["ok"]
    assert ("disable" if platform == "linux" else "unload") in Path("calls").read_text()
    assert not machine.service_file("engram").exists()
    if platform == "darwin":
        write("broken", "")
        assert "Load failed" in install(box, service=True)["problems"][0]


def test_doctor_shakes_hands_with_each_wired_agent(box):
    from engram.cli.checks.agents import check

    install(box, "codex", "kiro", "opencode", "qwen")
    for name, command in (
        (".kiro/settings/mcp.json", "/gone/engram"),
        (".qwen/settings.json", "true"),
    ):
        write(name, Path(name).read_text().replace(ENGRAM, command))
    found = {each["problem"].split(":")[0]: each for each in check(box.home)}
    assert {title: each["severity"] for title, each in found.items()} == {
        "Codex": "ok",
        "OpenCode": "ok",
        "Kiro": "degraded",
        "Qwen Code": "degraded",
    }
    assert "/gone/engram" in found["Kiro"]["problem"]
    assert "engram install kiro" in found["Kiro"]["remedy"]


def test_doctor_notices_a_conversation_in_which_no_hook_ran(box):
    from engram.cli.checks.agents import check

    def finding():
        (found,) = check(box.home)
        return f"{found['severity']}: {found['problem']}"

    box.start()
    install(box, "claude-code")
    box.save({"text": "Q: hi\n\nA: hello", "kind": "exchange", "agent": "claude-code"})
    assert re.match("ok.*no hook yet", finding())  # that one may be another machine's
    write(".claude/projects/shop/chat.jsonl", "{}\n")
    assert re.match("degraded.*ran none of Engram's hooks", finding())
    settings = read(".claude/settings.json")
    write(".claude/settings.json", json.dumps(settings | {"disableAllHooks": True}))
    assert re.match("ok.*hooks off, by disableAllHooks", finding())
    write(".claude/settings.json", json.dumps(settings))
    box.engram("hook", "claude-code", "prompt", stdin="{}", env={"ENGRAM_HOOK_SECONDS": "60"})
    assert re.match("ok.*last ran a hook", finding())
    write(".claude/CLAUDE.md", "mine")
    assert re.match("degraded.*instruction is missing", finding())
