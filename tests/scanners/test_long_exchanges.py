"""An exchange in parts, and chats that the last release cut differently."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from buffer.errors import Forbidden
from scanners.conversation import PART
from scanners.scan import scan as scan_sources
from tests.scanners.histories import (
    NOON,
    append,
    claude,
    iso,
    lines,
    memories,
    scan,
    stored,
    transcript,
    turn,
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


def test_the_parts_follow_a_rejection_of_the_first_and_its_undoing(box):
    write(transcript(), lines(claude("user", "port it", "u1"), *findings("step", 12)))
    scan(box, "claude-code")
    first = memories(box)[0]["id"]
    for _ in range(2):
        box.call("reject", id=first, why="It was a mistake", person=True)
        assert {each["kind"] for each in memories(box)} == {"decision"}
        box.call("confirm", id=first, person=True)
        trusts = [each["trust"] for each in memories(box, kind=["exchange"])]
        assert trusts == ["confirmed", "evidence", "evidence"]


def test_a_correction_is_told_once_though_each_part_repeats_it(box):
    shop = box.repository("shop")
    request = claude("user", "No, never touch db.py", "u1", cwd=str(shop))
    write(transcript(), lines(request, *findings("step", 12)))
    assert scan(box, "claude-code")["stored"] == 3
    told = box.call("after-tool", files=[str(shop / "db.py")], cwd=str(shop))["text"]
    assert told.count("never touch") == 1


def test_a_purge_of_a_later_part_counts_the_rest_and_is_all_or_nothing(box):
    write(transcript(), lines(claude("user", "port it", "u1"), *findings("step", 12)))
    scan(box, "claude-code")
    first, second, _ = memories(box)
    assert box.call("matches", id=second["id"], action="purge")["derived"] == 2
    box.call("confirm", id=first["id"], person=True)
    with pytest.raises(Forbidden, match="nothing was erased"):
        box.call("purge", id=second["id"], asker="codex")
    assert len(memories(box)) == 3


def test_later_parts_repeat_no_half_of_a_word_which_a_redaction_would_miss(box):
    request = f"{'port it ' * 23}with opensesamequincedamson please"
    write(transcript(), lines(claude("user", request, "u1"), *findings("step", 5)))
    assert scan(box, "claude-code")["stored"] == 2
    box.call("redact", secret="opensesamequincedamson", person=True)
    assert box.files_holding("opensesame") == []


def test_a_rewound_chat_loses_its_later_parts_and_can_grow_again(box):
    def parts_with(*steps, name="s1"):
        path = transcript(name)
        path.unlink(missing_ok=True)
        write(path, lines(claude("user", "port it", "u1"), *steps))
        scan(box, "claude-code")
        return len(memories(box))

    steps = findings("step", 12)
    assert parts_with(*steps) == 3
    assert parts_with(*steps[:4], name="a-shorter-copy") == 3
    assert parts_with(*steps[:4]) == 1
    assert parts_with(*steps) == 3
    box.call("forget", id=memories(box)[2]["id"])
    assert parts_with(*steps[:2]) == 1
    assert parts_with(*steps[:2], *findings("anew", 10)) == 2
    assert (holding(box, "step5 "), len(holding(box, "anew4 "))) == ([], 1)


def test_without_a_daemon_the_rest_is_spooled_and_nothing_is_lost(box):
    write(transcript("earlier"), turn(1))
    scan(box, "claude-code")
    box.kill()
    long = lines(claude("user", "port it", "u1x"), *findings("step", 12))
    joined = turn(2) + lines(claude("user", NOTICE, "n"), claude("assistant", "Saw sloe."))
    write(transcript(), long + joined + turn(3))
    (report,) = scan_sources(box.home, {"claude-code": dict(os.environ)}, on_wait=print)
    assert (report["stored"], report["errors"]) == (2, [])
    assert report["reasons"]["needs the daemon, so left for the next scan"] == 3
    assert scan(box, "claude-code")["stored"] == 3
    assert (len(memories(box)), len(holding(box, "sloe"))) == (6, 1)


@pytest.mark.parametrize(("how", "named"), [("forget", 0), ("purge", 0), ("purge", 1)])
def test_a_note_made_from_an_exchange_that_joined_another_goes_with_that(box, how, named):
    def chat(answer):
        transcript().unlink(missing_ok=True)
        first = claude("user", "find the leak", "u1"), claude("assistant", answer)
        second = claude("user", "the small way", "u2", NOON + 9), claude("assistant", "In damson.")
        write(transcript(), lines(*first, *second))
        scan(box, "claude-code", again=True)
        return memories(box, kind=["exchange"])

    apart = chat("Found.")
    box.save({"text": "It was quince", "data": {"derived_from": [apart[1]["memory"]]}})
    assert len(chat("Shall I fix it?")) == 1
    box.call(how, id=apart[named]["id"])
    assert stored(box) == []
    if how == "purge":
        assert box.files_holding("quince") == box.files_holding("damson") == []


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
