"""Carrying on: the opening of the brief, questions about a time, and the outcomes of repeats."""

import json
import time
from datetime import date, timedelta

import pytest

from engram.features.context.resuming import shortened
from scanners import schedule
from tests.sandbox import eventually, texts
from tests.scanners.histories import claude, lines, write

YESTERDAY = date.today() - timedelta(days=1)


@pytest.fixture
def shop(box):
    box.start()
    return box.repository("shop")


def save(box, shop, *memories):
    """In order, a second apart, unless they have a time."""
    start = time.time() - len(memories)
    box.save(*({"project": str(shop), "at": start + n} | m for n, m in enumerate(memories)))


def run(text, code, **data):
    return {"text": text, "kind": "command", "data": {"exit": code, **data}}


def exchange(text, thread="t1", **data):
    return {"text": text, "kind": "exchange", "thread": thread, "data": data}


def start_hook(box, shop, **payload):
    given = json.dumps({"cwd": str(shop), "session_id": "new", **payload})
    env = {"ENGRAM_HOOK_SECONDS": "60"}
    said = box.engram("hook", "claude-code", "start", stdin=given, env=env).stdout
    return json.loads(said)["hookSpecificOutput"]["additionalContext"] if said else ""


def test_the_brief_opens_with_where_this_branch_stands(box, shop):
    box.save({"text": "Use Postgres", "kind": "decision"}, trust="confirmed")
    box.emit("Refunds: model done, API next", "--key", "checkpoint/refunds", cwd=shop)
    save(
        box,
        shop,
        exchange("Q: Add refunds\n\nA: Begun."),
        exchange(f"Q: Go on with the API\n\nA: {'I did a part. ' * 200}Still to do: the webhook."),
        *(run("make lint", 1), run("make lint 2>&1 | tail", 0), run("pytest -k refund", 1)),
        *(run("git status -s", 0), run("du -sh .", 0), run("grep -r x .", 1), run("mkae", 127)),
        *(run("go test ./db -run Pool", 1), run("go test ./...", 0), run("pytest -k cart", 0)),
        *(run("cat $(go env GOMOD)", 1), run("gh pr view", 1), run("command -v go", 1)),
        run("cargo test", 101, branch="rust"),
        *({"text": f"Note {n} {'filler ' * 50}"} for n in range(40)),
    )
    box.run("git", "switch", "-qc", "other", cwd=shop)
    assert '"Refunds: model done, API next" on the branch "main"' in start_hook(box, shop)
    box.emit("Theme half done", "--key", "checkpoint/theme", cwd=shop)
    box.run("git", "switch", "-qc", "main", cwd=shop)

    brief = box.engram("context", cwd=shop).stdout
    opening, rest = brief.split("# Confirmed by the person")
    for words in ("API next", '"Go on with the API"', 'the webhook."', 'began with "Add refunds"'):
        assert words in opening
    [failing] = opening.partition("## Still failing\n")[2].splitlines()
    assert failing.endswith('"pytest -k refund" failed with "exit 1"')
    assert "Use Postgres" in rest
    assert [each for each in ("git status", "du -sh", "Theme", "cargo") if each in brief] == []
    assert len(brief.encode()) <= 3501


def test_what_is_left_to_do_outlasts_a_cut():
    text = f"Done. {'早い ' * 200}Next steps: ship it. {'word ' * 300}"
    assert "Next steps: ship it." in (short := shortened(text, 200))
    assert short.startswith("Done.")
    assert len(short.encode()) <= 200


def test_after_a_compaction_the_corrections_and_working_commands_come_back(box, shop):
    failures = [{"command": "npm test", "error": "no such script", "then": [], "cured": False}]
    commands = ["ls", "npm test", "pnpm vitest run", "git commit -am Cart"]
    told = "Q: Fix the cart\n\nA: On it.\n\nQ (correcting): use pnpm here\n\nA: Done."
    save(
        box,
        shop,
        {"text": "Cart fixed, tax next", "key": "checkpoint/cart"},
        exchange(told, "mine", commands=commands, failures=failures),
        exchange("Q: No, never round before summing\n\nA: Right.", "mine"),
        exchange("Q: Don't touch the blog\n\nA: Fine.", "theirs"),
    )
    start_hook(box, shop, session_id="mine")
    opening = start_hook(box, shop, session_id="mine", source="compact").split("# Evidence")[0]
    _, _, checkpoints, corrections, worked, failing = opening.split("\n#")
    assert "tax next" in checkpoints
    assert [line.partition("] ")[2] for line in corrections.splitlines()[1:]] == [
        '"No, never round before summing"',
        '"use pnpm here"',
    ]
    assert [line.partition("] ")[2] for line in worked.splitlines()[1:]] == ['"pnpm vitest run"']
    assert '"npm test" failed with "no such script"' in failing


def test_a_conversation_that_just_ended_is_read_for_the_brief(box, shop):
    def converse(name, branch, request):
        where = {"at": time.time(), "cwd": str(shop), "gitBranch": branch, "sessionId": name}
        asked = claude("user", request, f"{name}-1", **where)
        answered = claude("assistant", "Still to do: the migration.", f"{name}-2", **where)
        write(box.folder / f".claude/projects/shop/{name}.jsonl", lines(asked, answered))

    schedule.turn_on(box.home, ["claude-code"], {"HOME": str(box.folder)})
    eventually(lambda: schedule.reports(box.home))  # the next is five minutes away
    converse("a", "main", "Add a column for refunds")
    converse("b", "other", "Restyle the footer")
    brief = eventually(lambda: "refunds" in (text := start_hook(box, shop)) and text)
    assert 'refunds" ended with "Still to do: the migration."' in brief
    assert "footer" not in brief


@pytest.mark.parametrize("query", ["Monday", "what is on Monday", "March 2019"])
def test_the_name_of_a_time_is_looked_for_as_words(box, query):
    box.save({"text": "Deploys are on Monday, as of March 2019", "at": "2020-01-01"})
    assert len(box.call("search", query=query)["hits"]) == 1


def test_a_question_that_is_only_about_a_time_lists_that_time(box, shop):
    save(
        box,
        shop,
        {"text": "What did we do about yesterday", "at": "2024-01-01"},
        exchange("Q: Add refunds\n\nA: Begun.") | {"at": f"{YESTERDAY}T15:00", "agent": "codex"},
        {"text": "Round half up", "kind": "decision", "at": f"{YESTERDAY}T14:00"},
        *(run(text, 0) | {"at": f"{YESTERDAY}T16:00"} for text in ["du -sh"] + ["make"] * 30),
        run("pytest", 1) | {"at": f"{YESTERDAY}T09:00"},
        {"text": "Refunds are half done", "key": "checkpoint/refunds"},
    )

    def asked(question, **filters):
        answer = box.call("search", query=question, project=str(shop), **filters)
        return answer["verdict"], [text[:14] for text in texts(answer)]

    refunds, rounding = "Q: Add refunds", "Round half up"
    for question, answer in {
        "What did we do yesterday?": ("strong", [refunds, rounding, "make", "pytest"]),
        "what did Codex work on yesterday": ("strong", [refunds]),
        "what did we decide in the last 3 days": ("strong", [rounding]),
        "what failed yesterday morning": ("strong", ["pytest"]),
        "what failed yesterday afternoon": ("weak", ["pytest"]),
        "what failed this morning": ("none", []),
        "what's still failing?": ("strong", ["pytest"]),
        "where did we leave off": ("strong", ["Refunds are ha", refunds, "pytest"]),
    }.items():
        assert asked(question) == answer, question
    said = box.engram("search", "what failed yesterday afternoon", cwd=shop).stderr
    assert f"No failure is stored from {YESTERDAY} 12:00 to {YESTERDAY} 18:00." in said
    assert asked("what happened yesterday", kind=["decision"]) == ("strong", [rounding])
    assert "pytest" not in asked("what did we do about refunds yesterday")[1][:2]


def test_repeats_keep_their_outcomes(box, shop):
    save(box, shop, run("make test", 1), run("make test", 2), run("make test", 0))
    box.save(run("make test", 9) | {"project": "blog"})
    [hit] = box.call("search", query="make test", project=str(shop))["hits"]
    assert (hit["count"], hit["failures"], hit["exits"]) == (3, 2, [1, 2, 0])
    assert "×3 (2 failed, the last passed)" in box.engram("search", "make test", cwd=shop).stdout
