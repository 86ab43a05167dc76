"""An exchange in parts, and chats that the last release cut differently."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from scanners.conversation import PART
from tests.scanners.histories import (
    NOON,
    append,
    claude,
    iso,
    lines,
    memories,
    scan,
    transcript,
    write,
)

RELEASE = "4bd6817"
NOTICE = "<agent-notification>done</agent-notification>"


def findings(word, count):
    return [claude("assistant", f"{word}{n} " + "is what I saw. " * 130) for n in range(count)]


def holding(box, word):
    return [memory for memory in memories(box) if word in memory["text"]]


def test_growth_stores_only_the_last_part_again(box):
    path = write(transcript(), lines(claude("user", "port the parser", "u1")))
    seen = {}
    for finding in findings("step", 12):
        append(path, lines(finding))
        assert scan(box, "claude-code")["stored"] == 1
        seen |= {memory["id"]: len(memory["text"]) for memory in memories(box)}
    parts = memories(box)
    assert max(seen.values()) < 1.5 * PART
    assert [each["data"].get("part") for each in parts] == [None, 2, 3]
    assert all(each["text"].startswith("Q: port the parser\n\nA: ") for each in parts)
    assert [len(holding(box, f"step{n} ")) for n in range(12)] == [1] * 12


@pytest.mark.parametrize(("how", "part"), [("forget", 0), ("purge", 0), ("purge", 1)])
def test_the_parts_go_together_and_stay_away(box, how, part):
    path = write(transcript(), lines(claude("user", "port it", "u1"), *findings("step", 12)))
    scan(box, "claude-code")
    box.call(how, id=memories(box)[part]["id"])
    append(path, lines(*findings("later", 9)))
    scan(box, "claude-code", again=True)
    assert memories(box) == []
    assert box.files_holding("later8") == []


@pytest.fixture
def released(tmp_path):
    """Runs `engram` as it was released."""
    here = Path(__file__).parents[2]
    packages = ("buffer", "emitters", "engram", "scanners")
    packed = subprocess.run(["git", "archive", RELEASE, *packages], cwd=here, capture_output=True)
    if packed.returncode:
        pytest.skip(f"this checkout lacks commit {RELEASE}")
    (code := tmp_path / "released").mkdir()
    subprocess.run(["tar", "-x"], input=packed.stdout, cwd=code, check=True)

    def run(*argv):
        main = "import sys; from engram.cli.main import main; sys.exit(main())"
        environment = os.environ | {"PYTHONPATH": str(code)}
        command = [sys.executable, "-P", "-c", main, *argv]
        return subprocess.run(command, env=environment, capture_output=True, check=True).stdout

    return run


def test_an_upgrade_reads_again_doubles_nothing_and_brings_nothing_back(box, released):
    def exchange(request, *answers):
        return [claude("user", request, f"u-{len(chat)}"), *answers]

    chat = []
    for request, *answers in [
        ("find the leak", claude("assistant", "It is in quince."), claude("assistant", "Fix it?")),
        ("the small way", claude("assistant", "Fixed damson.")),
        (NOTICE, claude("assistant", "About purged_joined.")),
        (NOTICE, claude("assistant", "About forgotten_joined.")),
        ("a long job", *findings("purged_long", 9)),
        (NOTICE, claude("assistant", "About medlar.")),
        ("another long job", *findings("forgotten_long", 9)),
    ]:
        chat += exchange(request, *answers)
    write(transcript(), lines(*chat))
    goal = "<goal_context>go on</goal_context>"  # these have no ids, and go by their words
    events = [
        {"type": kind, "message": text}
        for pair in [("lint it", "Half."), (goal, "Saw sloe."), (goal, "Saw purged_goal.")]
        for kind, text in zip(("user_message", "agent_message"), pair, strict=True)
    ]
    rollout = ({"timestamp": iso(NOON), "type": "event_msg", "payload": each} for each in events)
    write(Path.home() / ".codex/sessions/rollout.jsonl", lines(*rollout))
    released("start")
    try:
        released("scan", "claude-code", "codex")
        before = json.loads(released("recent", "--all-projects", "--limit", "50", "--json"))["hits"]
        for memory in before:
            if "purged_" in memory["text"]:
                released("purge", memory["id"], "--yes")
            elif "forgotten_" in memory["text"]:
                released("forget", memory["id"])
    finally:
        released("stop")
    assert len(before) == 10
    assert not box.files_holding("quince")

    for again in (False, True):
        scan(box, "claude-code", "codex", again=again)
        assert sorted(memory["text"].split("\n\n") for memory in memories(box)) == [
            [f"Q: {NOTICE}", "A: About medlar."],  # what it would join is purged
            [
                *("Q: find the leak", "A: It is in quince.", "A: Fix it?"),
                *("Q: the small way", "A: Fixed damson."),
            ],
            ["Q: lint it", "A: Half.", "A: Saw sloe."],
        ]
    for word in ("purged_joined", "purged_long", "purged_goal", "forgotten_long0"):
        assert box.files_holding(word) == [], word
    box.call("purge", id=holding(box, "damson")[0]["id"])
    assert box.files_holding("damson") == []
