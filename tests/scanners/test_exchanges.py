"""What is kept of a chat, and what is left out."""

import pytest

from scanners import exchanges, wording
from tests.scanners.histories import (
    NOON,
    claude,
    iso,
    lines,
    memories,
    scan,
    stored,
    transcript,
    write,
)


def call(name, **given):
    return claude("assistant", [{"type": "tool_use", "name": name, "input": given}])


def result(output, **fields):
    return claude("user", [{"type": "tool_result", "content": output, **fields}])


def test_an_exchange_holds_the_request_the_answer_and_what_was_done(box):
    shop = box.repository("shop", "git@example.com:team/shop.git")
    request = "<engram-context>recalled_noise</engram-context>why does login give 401?"
    chat = [
        claude("user", "meta_noise", "m", isMeta=True),
        claude("user", "summary_noise", "c", isCompactSummary=True),
        claude("user", request, "u1", cwd=str(shop)),
        claude("assistant", [{"type": "thinking", "thinking": "thinking_noise"}]),
        claude("assistant", "Let me look at interim_noise."),
        call("Read", file_path=f"{shop}/.env"),
        call("Read", file_path=f"{shop}/README.md"),
        result("output_noise"),
        call("mcp__engram__search", query="login"),
        result("<engram-context>recalled_noise</engram-context>"),
        call("Bash", command="engram search login"),
        call("Bash", command="pytest -q"),
        result("Exit code 1\noutput_noise\nKeyError: 'exp'\n", is_error=True),
        call("Edit", file_path=f"{shop}/auth.py", new_string="body_noise"),
        claude("user", "subagent_noise", "s", isSidechain=True),
        claude("assistant", "The token had expired."),
        claude("user", "Thanks!", "u2"),
        claude("assistant", "You are welcome, polite_noise."),
    ]
    path = write(transcript(), lines(*chat))
    report = scan(box, "claude-code")
    (memory,) = memories(box)
    assert memory["text"] == "Q: why does login give 401?\n\nA: The token had expired."
    assert memory["data"] == {
        "files": ["auth.py"],
        "read": ["README.md"],
        "commands": ["pytest -q"],
        "errors": ["KeyError: 'exp'"],
        "failures": [
            {
                "command": "pytest -q",
                "error": "KeyError: 'exp'",
                "then": ["edit auth.py"],
                "cured": False,
            }
        ],
        "cwd": str(shop),
        "pointer": str(path),
    }
    fields = [memory[name] for name in ("project", "thread", "at", "agent", "trust")]
    assert fields == ["shop", "s1", iso(NOON), "claude-code", "evidence"]
    left_out = ("injected text", "compaction summary", "subagent", "ceremony")
    assert report["reasons"] == dict.fromkeys(left_out, 1)
    assert box.files_holding("_noise") == []
    for query in ("KeyError", "auth.py", "pytest"):
        assert box.search(query, cwd=shop)["hits"][0]["id"] == memory["id"]


def test_work_after_continue_belongs_to_the_request_before_it(box):
    chat = [("user", "port the parser"), ("assistant", "Half."), ("user", "continue")]
    write(transcript(), lines(*(claude(*each) for each in chat), claude("assistant", "All.")))
    scan(box, "claude-code")
    assert stored(box) == ["Q: port the parser\n\nA: Half.\n\nA: All."]


def test_an_answer_is_not_displaced_by_what_the_agent_says_later(box):
    cause = "The clock is skewed. " * 20 + "Fix NTP."
    placeholder = claude("assistant", "No response requested.")
    placeholder["message"]["model"] = "<synthetic>"
    chat = [
        claude("user", "why 401?", "u1"),
        claude("assistant", cause),
        call("mcp__engram__remember", text="skew"),
        claude("assistant", "Saved."),
        claude("user", "<command-name>/model</command-name><command-args>big</command-args>", "u2"),
        claude("user", "<local-command-stdout>Set</local-command-stdout>", "u3"),
        placeholder,
        claude("user", "<command-message>x</command-message><command-name>/review</command-name>"),
        claude("user", "the command's own prompt", isMeta=True),
        claude("assistant", "One bug."),
        claude("user", "<task-notification>done</task-notification>", "u5"),
        claude("assistant", "The build ended."),
    ]
    for count in (8, len(chat)):  # at first, the command has no answer yet
        write(transcript(), lines(*chat[:count]))
        scan(box, "claude-code")
    assert stored(box) == [
        "Q: /review\n\nA: One bug.\n\nA: The build ended.",
        f"Q: why 401?\n\nA: {cause}\n\nA: Saved.",
    ]


def test_secrets_and_private_spans_reach_no_file(box):
    secret = "hunter2-Zq81xLw"
    filler = "word " * (exchanges.LONGEST_REQUEST // 5)
    chat = [
        claude("user", f"use password={secret} <private>salary_9</private> {filler}", "u1"),
        call("Bash", command=f"mysql --password={secret} shop"),
        result(f"error: cannot reach postgres://app:{secret}@db/shop", is_error=True),
        claude("assistant", f"Set DB_PASSWORD={secret} first."),
        claude("user", "<private>salary_9 again</private>", "u2"),
        claude("assistant", "About salary_9."),
    ]
    write(transcript(), lines(*chat))
    report = scan(box, "claude-code")
    assert (report["stored"], report["reasons"]) == (1, {"private": 1})
    assert set(memories(box)[0]["data"]) >= {"commands", "errors"}
    assert box.files_holding(secret) + box.files_holding("salary_9") == []


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        ("<system-reminder>a</system-reminder>fix it<ide_selection>b</ide_selection>", "fix it"),
        ('<engram-context project="shop">\na\n</engram-context>\nfix it', "fix it"),
        ("fix it\n<engram-context>\ncut off", "fix it"),
        ("fix it\r\n<engram-context>\r\ncut off", "fix it"),
        ("why is <engram-context> printed?", "why is <engram-context> printed?"),
        ("<user_info>a</user_info><user_query>\nfix it\n</user_query>", "fix it"),
        ("<command-args>auth</command-args><command-name>/test</command-name>", "/test auth"),
        ("<command-name>/clear</command-name><command-args></command-args>", "/clear"),
        ("# Context from my IDE\na.py\n## My request for Codex:\nfix it", "fix it"),
        ("This session is being continued from a previous conversation", ""),
        ("[Request interrupted by user]", ""),
    ],
)
def test_what_the_person_typed(written, typed):
    assert wording.request_in(written) == typed


def test_short_requests_are_not_all_ceremony():
    assert all(map(wording.is_ceremony, ["ok", "Continue.", "yes, go ahead", "thank you!", "👍"]))
    assert not any(map(wording.is_ceremony, ["no, use tabs", "go 1.22?", "why?", "修复登录"]))


def test_a_mention_of_the_private_tag_loses_nothing_and_an_unclosed_one_is_told(box):
    chat = [
        claude("user", "```\n<private>\n```\nwhat does this tag do to wombats?", "u1"),
        claude("assistant", "It hides them from the store, in every field of a memory."),
        claude("user", "and keep this <private>quokka", "u2"),
        claude("assistant", "I will keep the first part of that, as you ask."),
    ]
    write(transcript(), lines(*chat))
    notices = box.json("scan", "claude-code")
    assert "6 characters after an unclosed private tag" in str(notices)
    assert box.files_holding("wombats")
    assert box.files_holding("quokka") == []
