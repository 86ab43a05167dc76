"""Public files, many written by the real programs, each put where its program keeps it."""

import shutil
from pathlib import Path

import pytest

from tests.scanners.histories import memories, sample, scan, stored, take_in

COPILOT = ".config/Code/User/workspaceStorage/w1/chatSessions"
CURSOR = ".cursor/projects/app/agent-transcripts"
PLACES = {
    "cursor-vscdb/state.vscdb": ".config/Cursor/User/globalStorage/state.vscdb",
    "cursor-transcripts/real-session.jsonl": f"{CURSOR}/t1/t1.jsonl",
    "cursor-transcripts/drift.jsonl": f"{CURSOR}/t2.jsonl",
    "cursor-cli-store/store.db": ".cursor/chats/0a/1b/store.db",
    "claude-code/real-session.jsonl": ".claude/projects/-app/real.jsonl",
    "claude-code/plan.jsonl": ".claude/projects/-app/plan.jsonl",
    "claude-code/subagent": ".claude/projects/-tmp",
    "codex/simple.jsonl": ".codex/sessions/2026/02/11/rollout-a.jsonl",
    "codex/rollout.jsonl": ".codex/archived_sessions/rollout-b.jsonl",
    "gemini-cli/legacy-session.json": ".gemini/tmp/app/chats/session-a.json",
    "gemini-cli/v040.jsonl": ".gemini/tmp/app/chats/session-b.jsonl",
    "gemini-cli/set-snapshot.jsonl": ".gemini/tmp/app/chats/session-c.jsonl",
    "copilot-chat/snapshot.json": f"{COPILOT}/a.json",
    "copilot-chat/log-one-line.jsonl": f"{COPILOT}/a.jsonl",
    "copilot-chat/log-multiline.jsonl": f"{COPILOT}/b.jsonl",
    "copilot-chat/log-empty-then-patched.jsonl": f"{COPILOT}/c.jsonl",
    "opencode/opencode.db": ".local/share/opencode/opencode.db",
    "antigravity/transcript.jsonl": (
        ".gemini/antigravity-cli/brain/g1/.system_generated/logs/transcript.jsonl"
    ),
    "windsurf/transcript.jsonl": ".windsurf/transcripts/w1.jsonl",
}
# Of each source: its exchanges, and for one of them the request, part of the answer and a file.
EXPECTED = {
    "cursor": (4, "For the code present", "Applied minimal clones", "agent_preset.rs"),
    "claude-code": (3, "Make the colors green and yellow", "EvalBar.tsx", "src/app/globals.css"),
    "codex": (2, "Refactor src/main.rs", "I added `greet()`", "src/main.rs"),
    "gemini-cli": (3, "add another hello bob", "successfully added", "index.ts"),
    "copilot": (6, "Change Bonjour World", "in line 10 of your index.ts", "index.ts"),
    "opencode": (1, "Please update index.ts", "Done from sqlite source.", "index.ts"),
    "antigravity": (2, "List the files.", "a.txt and b.txt", "notes.md"),
    "windsurf": (4, "Write a song", "The Code That Never Sleeps", "xyz.md"),
}


def test_each_agents_history_is_found_where_it_is_kept(box):
    for name, place in PLACES.items():
        sample(name, Path.home() / place)
    reports = scan(box)
    for source, (count, request, answer, file) in EXPECTED.items():
        found, report = memories(box, source=source), reports[source]
        assert (len(found), report["stored"], report["errors"]) == (count, count, []), source
        assert "unknown record" not in report["reasons"], source
        (one,) = [each for each in found if each["text"].startswith(f"Q: {request}")]
        assert answer in one["text"].partition("\n\nA: ")[2]
        assert one["data"]["files"][0].endswith(file)
        assert (one["kind"], one["agent"], one["trust"]) == ("exchange", source, "evidence")
        assert one["thread"]
        assert Path(one["data"]["pointer"].partition("#")[0]).exists()
    for noise in ("<user_query>", "[REDACTED]", "<system-reminder>", "<USER_REQUEST>", "tool_use"):
        assert not [text for text in stored(box) if noise in text]
    assert not any(report["stored"] for report in scan(box, again=True).values())


def test_opencodes_tree_of_files(box):
    shutil.copytree(sample("opencode/storage"), Path.home() / ".local/share/opencode/storage")
    assert scan(box, "opencode")["stored"] == 1
    (memory,) = memories(box)
    assert "\n\nA: " in memory["text"]
    assert memory["data"]["files"][0].endswith("index.ts")


def test_catalogues_of_record_types_are_read_to_their_end(box):
    for source, count in (("claude-code", 2), ("codex", 4)):
        report = take_in(box, sample(f"{source}/record-catalogue.jsonl"))[source]
        assert (report["failed"], report["stored"]) == (0, count)
        assert report["reasons"].get("unknown record", 0) <= 3


def test_exports_are_told_apart_by_their_shape(box):
    names = ("chatgpt-export", "claude-ai-export", "grok-export")
    reports = take_in(box, *map(sample, names))
    assert {name: each["stored"] for name, each in reports.items()} == {
        "chatgpt": 5,
        "claude-ai": 6,
        "grok": 5,
    }
    for source in reports:
        (one,) = [m for m in memories(box, source=source) if "ponds sentient?" in m["text"]]
        assert one["text"].startswith("Q: Are ponds sentient?\n\nA: No, ponds are not sentient.")
        assert one["at"].startswith("2025-06-21")
    assert "Q: Can you greet me?\n\nA: Hello there! It's great to hear from you." in stored(box)


POSIX = {'echo "日本語 ü → 😀"', "for i in 1 2; do\necho $i\ndone", "echo a:b\\;c", ": colon first"}


@pytest.mark.parametrize(
    ("shell", "place", "commands"),
    [
        ("bash", ".bash_history", POSIX),
        ("zsh", ".zsh_history", POSIX),
        (
            "fish",
            ".local/share/fish/fish_history",
            {'echo "a: b # 日本語"', "for i in 1 2\necho $i\nend", "echo 'C:\\new'"},
        ),
    ],
)
def test_history_that_the_shells_wrote(box, shell, place, commands):
    sample(f"shell/{shell}_history", Path.home() / place)
    scan(box, shell)
    assert commands <= set(stored(box))
    assert {memory["at"][:10] for memory in memories(box)} == {"2027-01-02"}
