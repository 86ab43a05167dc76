import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from buffer import cycles, launch
from tests.sandbox import eventually

PATIENT = {"ENGRAM_HOOK_SECONDS": "60"}  # a loaded machine must not look like a hung one
PORT = "The staging database listens on port 6543"


def hook(box, agent, event, env=None, **payload):
    stdin = json.dumps({"session_id": "one"} | payload)
    done = box.engram("hook", agent, event, stdin=stdin, env=PATIENT | (env or {}))
    assert done.stderr == ""
    return done.stdout


def remember(box, *memories):
    box.save(*memories)
    box.call("drain")


def test_each_agent_gets_the_brief_of_its_project_in_its_own_protocol(box):
    shop, blog = box.repository("shop"), box.repository("blog")
    remember(box, {"text": PORT, "project": str(shop)}, {"text": "Hugo", "project": str(blog)})
    reply = json.loads(hook(box, "gemini-cli", "SessionStart", cwd=str(shop)))
    text = reply["hookSpecificOutput"]["additionalContext"]
    assert reply == {
        "hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}
    }
    assert PORT in text
    assert "Hugo" not in text
    cursor = hook(box, "cursor", "start", conversation_id="two", workspace_roots=[str(shop)])
    assert json.loads(cursor) == {"additional_context": text}
    assert hook(box, "kiro", "start", session_id="three", cwd=str(shop)) == f"{text}\n"
    assert hook(box, "claude-code", "Stop", cwd=str(shop)) == ""


def test_a_stop_hook_with_no_daemon_never_wakes_the_agent(box):
    box.save("next: rewrite the parser")
    assert hook(box, "claude-code", "Stop", stop_hook_active=True) == ""
    assert not launch.daemon_pid(box.home)


def test_a_home_that_cannot_keep_conversations_still_gives_the_brief(box):
    remember(box, PORT)
    (box.path / "conversations").write_text("in the way")
    assert PORT in hook(box, "codex", "start")


@pytest.mark.parametrize(("host", "sign"), [("cursor", {"cursor_version": "2"}), ("vscode", {})])
def test_an_editor_that_also_runs_claudes_hook_gets_one_brief(box, host, sign):
    remember(box, PORT)
    with ThreadPoolExecutor() as pool:
        replies = pool.map(lambda agent: hook(box, agent, "start", **sign), ["claude-code", host])
    (reply,) = filter(None, replies)
    assert ("additional_context" in reply) == (host == "cursor")


def test_cursor_gets_reminders_from_the_version_that_takes_them(box):
    remember(box, PORT)
    asked = {"prompt": "the staging database port"}
    assert hook(box, "cursor", "prompt", cursor_version="3.9.1", **asked) == ""
    reply = json.loads(hook(box, "cursor", "prompt", cursor_version="3.20.17", **asked))
    assert (reply["continue"], PORT in reply["additional_context"]) == (True, True)


def test_the_start_hook_reads_the_files_with_light_imports_and_starts_the_daemon(box):
    remember(box, PORT)
    box.kill()
    box.save("still in the spool")
    env = PATIENT | {"PYTHONPROFILEIMPORTTIME": "1", "ENGRAM_AUTOSTART": "1"}
    done = box.engram("hook", "codex", "start", stdin="{}", env=env)
    assert PORT in done.stdout
    assert "not in this brief yet" in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "apsw" in imported
    assert not imported & {"numpy", "asyncio", "orjson", "dataclasses", "aiohttp"}
    eventually(lambda: launch.daemon_pid(box.home))
    eventually(lambda: "codex" in json.dumps(box.call("audit")))


def test_a_prompt_gets_up_to_three_deliberate_memories_once_and_is_not_stored(box):
    notes = [f"{PORT} in region {number}" for number in range(5)]
    remember(box, *notes, {"text": "psql staging database port", "kind": "command"})
    assert hook(box, "codex", "prompt", prompt="how long to boil an egg") == ""
    prompt = "the staging database port?!"
    first = json.loads(hook(box, "gemini-cli", "prompt", prompt=prompt))["hookSpecificOutput"]
    assert first["hookEventName"] == "BeforeAgent"
    assert first["additionalContext"].count(PORT) == 3
    assert "psql" not in first["additionalContext"]
    assert hook(box, "gemini-cli", "prompt", prompt=prompt) == ""
    assert PORT in hook(box, "codex", "prompt", prompt=prompt, session_id="../two")
    assert (
        hook(box, "claude-code", "prompt", prompt=prompt, session_id="c", cursor_version="2") == ""
    )
    box.call("audit")  # writes out the record of recalls
    box.engram("stop")
    assert box.files_holding("port?!") == box.files_holding("boil") == []


def test_what_the_brief_said_is_repeated_only_once_the_agent_has_lost_it(box):
    remember(box, PORT, PORT)
    assert hook(box, "codex", "start").count(PORT) == 1
    assert hook(box, "codex", "prompt", prompt=PORT) == ""
    remember(box, "Lunch is at noon")
    resumed = hook(box, "codex", "start", source="resume")
    assert "Lunch" in resumed
    assert PORT not in resumed
    assert PORT in hook(box, "codex", "start", source="compact")


def test_a_cycle_is_shown_only_to_an_agent_that_runs_in_it(box):
    remember(box, PORT)
    cycle = cycles.start(box.home, "nightly")
    cycles.put(box.home, cycle, "plan", "fix the parser")
    assert "fix the parser" not in hook(box, "codex", "start")
    assert "fix the parser" in hook(box, "codex", "start", {"ENGRAM_CYCLE": cycle})
    cycles.end(box.home, cycle)
    assert PORT in hook(box, "codex", "start", {"ENGRAM_CYCLE": cycle})


@pytest.mark.parametrize(
    ("argv", "stdin"),
    [
        ([], ""),
        (["--nonesuch"], ""),
        (["emacs", "start"], "{}"),
        (["codex", "start"], ""),
        (["codex", "start"], b"\xff{"),
        (["codex", "start"], "[]"),
        (["codex", "start"], '{"cwd": 7}'),
        (["codex", "prompt"], '{"session_id": "1", "prompt": {"a": 1}}'),
        (["codex", "start", "--home", "/dev/null/engram"], '{"session_id": "1"}'),
    ],
)
def test_hooks_exit_0_and_print_nothing_whatever_goes_wrong(box, argv, stdin):
    done = box.engram("hook", *argv, stdin=stdin, env=PATIENT)
    assert done.stdout == ""
    assert "Traceback" not in done.stderr


def test_hooks_give_up_on_a_hung_daemon_and_on_input_that_never_ends(box):
    remember(box, PORT)
    box.engram("stop")
    with box.hung_daemon():
        stdin = json.dumps({"session_id": "1", "prompt": PORT})
        done = box.engram("hook", "codex", "prompt", stdin=stdin)
        assert (done.stdout, done.stderr) == ("", "engram hook: gave up after 0.85 s\n")
        assert PORT in hook(box, "codex", "start", {"ENGRAM_HOOK_SECONDS": "6"})
    argv = ["engram", "hook", "codex", "start"]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, env=os.environ | box.env) as waiting:
        assert waiting.wait(30) == 0


def test_endless_input_is_refused(box):
    command = "ulimit -v 4000000; exec engram hook codex prompt < /dev/zero"
    done = box.run("sh", "-c", command, env=PATIENT)
    assert (done.stdout, "over the limit of 16 MiB" in done.stderr) == ("", True)
