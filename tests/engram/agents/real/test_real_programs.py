"""The real agents from npm, with no account. `.ci/agents` installs them and runs these."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from engram.net import tokens
from tests.engram.agents.real.model_server import model_server
from tests.engram.agents.test_cures import exchange
from tests.engram.daemon.test_network import serving
from tests.sandbox import WORDS_ONLY, texts

MODULES = os.environ.get("ENGRAM_TEST_NODE_MODULES")
pytestmark = pytest.mark.skipif(not MODULES, reason="`.ci/agents` runs these")

# OpenCode's usual packages would each download several builds.
PROGRAMS = {
    "opencode": "opencode-linux-x64-baseline/bin/opencode",
    "opencode2": "@opencode/cli-linux-x64-baseline/bin/opencode",
}
PROMPT = "which port does the staging database listen on"
SETTINGS = {
    "ENGRAM_HOOK_SECONDS": "4",
    "GEMINI_CLI_TRUST_WORKSPACE": "true",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "OPENCODE_DISABLE_MODELS_FETCH": "1",
    "OPENCODE_DISABLE_AUTOUPDATE": "1",
    "npm_config_offline": "true",
}


def run(box, program, *argv, cwd=None, env=None):
    """With none of this environment, which may hold an account."""
    kept = {name: os.environ[name] for name in ("HOME", "PATH", "ENGRAM_AUTOSTART")}
    words = [f"{name}={value}" for name, value in (kept | box.env | SETTINGS | (env or {})).items()]
    done = box.run(
        "env", "-i", *words, f"{MODULES}/{PROGRAMS.get(program, f'.bin/{program}')}", *argv, cwd=cwd
    )
    return done.stdout + done.stderr


def claude(url):
    return ["-p", PROMPT], {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "none"}


def trust_codex_hooks():
    """By the two calls that its `/hooks` screen makes."""
    env = {name: os.environ[name] for name in ("HOME", "PATH")}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([f"{MODULES}/.bin/codex", "app-server"], env=env, **pipes) as server:

        def ask(method, **params):
            request = {"id": 1, "method": method, "params": params}
            print(json.dumps(request), file=server.stdin, flush=True)
            return next(each for each in map(json.loads, server.stdout) if "id" in each)["result"]

        ask("initialize", clientInfo={"name": "test", "version": "1"})
        (listed,) = ask("hooks/list", cwds=[env["HOME"]])["data"]
        state = {each["key"]: {"trusted_hash": each["currentHash"]} for each in listed["hooks"]}
        edit = {"keyPath": "hooks.state", "value": state, "mergeStrategy": "upsert"}
        ask("config/batchWrite", edits=[edit])


def codex(url):
    trust_codex_hooks()
    provider = f'model_providers.local={{name="local", base_url="{url}", wire_api="responses"}}'
    patient = "mcp_optional_startup_grace_ms=0"  # the default of a second is too short under load
    settings = [provider, "model_provider=local", "model=stand-in", "allow_login_shell=false"]
    return ["exec", *(f"--config={each}" for each in (*settings, patient)), PROMPT], {}


def gemini(url):
    path = Path(".gemini/settings.json")
    chosen = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
    path.write_text(json.dumps(json.loads(path.read_text()) | chosen))
    return ["-m", "stand-in", "-p", PROMPT], {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "x"}


def opencode(url):
    local = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": url}, "models": {"m": {}}}
    config = json.dumps({"provider": {"local": local}})
    return ["run", "-m", "local/m", PROMPT], {"OPENCODE_CONFIG_CONTENT": config}


def opencode2(url):
    argv, env = opencode(url)
    return [*argv, "--standalone"], env  # or it leaves a service running


def copilot(url):
    env = {"COPILOT_OFFLINE": "true", "COPILOT_PROVIDER_BASE_URL": url, "COPILOT_MODEL": "stand-in"}
    return ["-p", PROMPT, "--allow-tool", "engram", "--allow-tool", "shell"], env


def qwen(url):
    env = {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": "none", "OPENAI_MODEL": "stand-in"}
    return ["--auth-type", "openai", "-p", PROMPT], env


@pytest.mark.parametrize("program", ["claude", "codex", "gemini", "opencode", "qwen"])
def test_the_agent_lists_engram(box, program):
    box.engram("install", program)
    listed = run(box, program, "mcp", "list")
    assert re.search(r"engram.*(\b|m)([Cc]onnected|enabled)", listed)
    assert "deprecated" not in listed


@pytest.mark.parametrize(
    ("launcher", "agent", "remember", "shell"),
    [
        (claude, "claude-code", {"name": "mcp__engram__remember"}, "Bash.command"),
        (codex, "codex", {"namespace": "mcp__engram", "name": "remember"}, "exec_command.cmd"),
        (gemini, "gemini-cli", {"name": "mcp_engram_remember"}, "run_shell_command.command"),
        (opencode, "opencode", {"name": "engram_remember"}, "bash.command"),
        (opencode2, "opencode", None, "shell.command"),
        (copilot, "copilot-cli", {"name": "engram-remember"}, "bash.command"),
        (qwen, "qwen-code", {"name": "mcp__engram__remember"}, None),
    ],
)
def test_a_conversation_starts_informed_and_saves_unasked(box, launcher, agent, remember, shell):
    shop = box.repository("shop")
    box.save({"text": "The staging database listens on port 6543", "at": "2020-01-01"})
    box.save(
        *(f"Filler {number} " + "keeps the old note out of the brief " * 9 for number in range(30))
    )
    box.save({"text": "Deploys go out on Tuesdays", "kind": "decision", "project": str(shop)})
    box.call("drain")
    box.engram("install", agent, "claude-code", "vscode")  # whose files others read too
    calls = {"saved by tool": (remember or {}) | {"arguments": {"text": "saved by tool"}}}
    if not remember:  # OpenCode 2 offers MCP tools only to a script
        script = 'return await tools.engram.remember({text: "saved by tool"})'
        calls["saved by tool"] = call("execute.code", script)
    if shell:  # Qwen Code has none without a terminal
        calls["saved by shell"] = call(shell, "emit 'saved by shell'")
    ready = "" if remember else "tools.engram."  # and connects while the conversation goes on
    with model_server([*calls.values()], ready) as (url, requests):
        argv, env = launcher(url)
        output = run(box, launcher.__name__, *argv, cwd=shop, env=env)
    told = json.dumps(requests[0])
    assert "Record conclusions, not prompts" in told
    assert "Search and update Engram" in told or "engram/SKILL.md" in told
    assert told.count("Deploys go out on Tuesdays") == told.count("port 6543") == 1
    hits = box.call("recent", project="shop", kind="note")["hits"]
    saved = {(hit["text"], hit["agent"], hit["trust"]) for hit in hits}
    assert saved == {(text, agent, "evidence") for text in calls}, output
    box.engram("scan", agent)
    (scanned,) = texts(box.call("recent", kind="exchange"))
    assert PROMPT in scanned
    assert not re.search("Tuesdays|6543|Record conclusions", scanned)


STALE = """#!/bin/sh
[ "$1" = migrate ] && touch migrated
[ -e migrated ] || { echo "error: schema $$ is stale in $PWD"; exit 3; }"""
MAY_RUN_DB = {
    claude: ["--allowedTools", "Bash(db *)"],
    codex: ["--sandbox", "workspace-write"],
    gemini: ["--allowed-tools", "run_shell_command(db)"],
}


def call(tool, value):
    name, argument = tool.split(".")
    return {"name": name, "arguments": {argument: value}}


def converse(box, launcher, calls, folder):
    """What the model was sent at each turn."""
    (programs := box.folder / "programs").mkdir(exist_ok=True)
    (programs / "db").write_text(STALE)
    (programs / "db").chmod(0o755)
    with model_server(calls) as (url, requests):
        argv, env = launcher(url)
        argv += MAY_RUN_DB.get(launcher, [])
        env["PATH"] = f"{programs}{os.pathsep}{os.environ['PATH']}"
        output = run(box, launcher.__name__, *argv, cwd=folder, env=env)
    return [json.dumps(each) for each in requests[: len(calls) + 1]], output


@pytest.mark.parametrize(
    ("launcher", "agent", "shell"),
    [
        (claude, "claude-code", "Bash.command"),
        (codex, "codex", "exec_command.cmd"),
        (gemini, "gemini-cli", "run_shell_command.command"),
        (opencode, "opencode", "bash.command"),
    ],
)
def test_a_failure_that_one_agent_cured_is_met_by_another(box, launcher, agent, shell):
    shop = box.repository("shop")
    box.engram("install", "claude-code", "codex", agent)
    steps = [call(shell, f"db {word}") for word in ("test", "migrate", "test")]
    converse(box, launcher, steps, shop)
    box.engram("scan", agent)
    (shop / "migrated").unlink()
    other, tool = (claude, "Bash.command") if agent == "codex" else (codex, "exec_command.cmd")
    told, output = converse(box, other, [call(tool, "db test --all")], shop)
    assert [bool(re.search(r"passed after \S+db migrate", each)) for each in told] == [0, 1], output


@pytest.mark.parametrize(
    ("launcher", "agent", "shell", "read"),
    [
        (claude, "claude-code", "Bash.command", "Read.file_path"),
        (codex, "codex", "exec_command.cmd", None),
        (gemini, "gemini-cli", "run_shell_command.command", "read_file.file_path"),
        (opencode, "opencode", "bash.command", "read.filePath"),
        (opencode2, "opencode", "shell.command", "read.path"),
        (copilot, "copilot-cli", "bash.command", "view.path"),
        (qwen, "qwen-code", None, "read_file.file_path"),
    ],
)
def test_a_cure_and_a_files_decision_reach_the_model_with_the_tools_result(
    box, launcher, agent, shell, read
):
    shop = box.repository("shop")
    (shop / "cart.py").write_text("total = 0\n")
    box.save(exchange("error: schema 12 is stale in /srv/a", ["make migrate"], project=str(shop)))
    box.emit("--kind", "decision", "--file", "cart.py", "Totals are kept in cents", cwd=shop)
    box.call("drain")
    box.configure(f"{WORDS_ONLY}[hooks]\nstart = false\n")  # or the brief would tell it first
    box.engram("install", agent)
    reading = call(read, str(shop / "cart.py")) if read else call(shell, "cat cart.py")
    calls = [reading, reading, *([call(shell, "db test")] if shell else [])]
    told, output = converse(box, launcher, calls, shop)
    assert [each.count("kept in cents") for each in told] == [0] + [1] * len(calls), output
    if shell:
        assert [each.count("make migrate") for each in told] == [0, 0, 0, 1], output
        box.engram("scan", agent)
        (scanned,) = box.call("recent", kind="exchange", agent=agent)["hits"]
        assert not re.search("kept in cents|make migrate", json.dumps(scanned))


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_the_typescript_sdk_saves_and_finds_by_meaning(model_box, transport):
    box, script = model_box, Path(__file__).with_name("sdk_client.mjs")
    argv = ["node", script, MODULES, box.repository("shop").as_uri()]
    if transport == "stdio":
        seen, writer = json.loads(box.run(*argv).stdout), ("cursor", "shop")
    else:
        token = tokens.create(box.home, "laptop", read_only=False)["token"]
        with serving(box, "--listen", "0", "--replace") as port:
            done = box.run(*argv, f"http://127.0.0.1:{port}/mcp", token)
        seen, writer = json.loads(done.stdout), ("laptop", None)
    (hit,) = seen["found"]["hits"]
    assert "6543" in hit["text"]
    assert (hit["agent"], hit.get("project")) == writer
    assert len(seen["tools"]) == 8
