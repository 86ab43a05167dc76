"""The first run, and the words that a person gets, at a terminal."""

import json

import pytest

PLAIN = {"NO_COLOR": "1", "SHELL": "/bin/bash"}


@pytest.fixture
def machine(box):
    """One with an agent, a conversation and a shell's history."""
    chats = box.folder / ".claude/projects/shop"
    chats.mkdir(parents=True)
    said = {"user": "why does the invoice export drop umlauts", "assistant": "It writes Latin-1."}
    lines = [
        {"type": role, "uuid": role, "sessionId": "s", "timestamp": "2026-05-08T10:00:00Z"}
        | {"message": {"role": role, "content": [{"type": "text", "text": text}]}}
        for role, text in said.items()
    ]
    (chats / "s.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    (box.folder / ".bash_history").write_text("pg_dump -Fc shop\n")
    return box


def first_run(box, *answers):
    keys = [("[y/N]", answer) for answer in answers]
    return box.at_terminal("engram", keys=keys, env=PLAIN)


def test_yes_to_all_ends_with_a_search_of_ones_own_history(machine):
    done = first_run(machine, "y\n", "Y\n", "yes\n")
    assert done.returncode == 0, done.stdout
    assert "engram" in (machine.folder / ".claude.json").read_text()
    assert "shell-init bash" in (machine.folder / ".bashrc").read_text()
    _, found = done.stdout.split("engram search 'why does the invoice export drop umlauts'")
    assert "It writes Latin-1." in found
    assert "strong: " in found
    assert "[y/N]" not in first_run(machine).stdout


def test_each_step_takes_its_own_yes(machine):
    before = set(machine.folder.rglob("*"))
    assert first_run(machine, "\n", "n\n", "\x04").stdout.count("[y/N]") == 3
    assert set(machine.folder.rglob("*")) == before
    first_run(machine, "n\n", "y\n", "n\n")
    assert (machine.folder / ".bashrc").exists()
    assert not (machine.folder / ".claude.json").exists()
    assert first_run(machine, "n\n", "n\n").stdout.count("[y/N]") == 2
    assert "[y/N]" not in machine.at_terminal("engram", env={"CURSOR_AGENT": "1"}).stdout


def test_the_nearest_do_not_pass_for_matches(model_box):
    model_box.save("Staging runs Postgres on port 6543", "The puppy needs its shots")
    model_box.call("drain")
    search = ["engram", "search", "which port does the staging database use"]
    matches, rest = model_box.at_terminal(*search, env=PLAIN).stdout.split("Near, but no match:")
    assert "6543" in matches
    assert "puppy" in rest
    piped = model_box.run(*search)
    assert (len(piped.stdout.splitlines()), piped.stderr) == (2, "strong: A good match.\n")


def test_a_person_gets_a_persons_words_and_a_program_every_field(box):
    shop = box.repository("shop")
    data = {"pointer": f"{box.folder}/a.md", "cwd": str(shop), "exit": 2, "duration": 0.01}
    capture = {"kind": "command", "key": "doc:d8ea00112233aabb", "ttl": "9d", "data": data}
    saved, *_ = box.save(
        {"text": "feed zebras", "project": "zoo"} | capture,
        {"text": "zebras vet", "project": "zoo", "key": "vet", "due": "2031-01-02 14:00"},
    )

    def seen(*argv, **options):
        return box.at_terminal("engram", *argv, env=PLAIN, **options).stdout

    nothing = seen("search", "zebras", cwd=shop)
    assert "none: Nothing stored answers this. Other projects" in nothing
    assert "Add --all-projects" in nothing
    assert "Add --all-projects" in seen("agenda", cwd=shop)
    assert "do not know" in box.engram("search", "okapi", env={"CURSOR_AGENT": "1"}).stderr

    cards = seen("search", "zebras") + seen("show", saved["id"]) + seen("brief")
    for plumbing in ("pointer", "d8ea", "expires", "unknown", "zone", "duration"):
        assert plumbing not in cards
    for fact in ("failed: exit code 2", "in: ~/shop", "read from: ~/a.md", "key: vet"):
        assert fact in cards
    assert "due: Thu 2031-01-02 14:00" in cards
    assert "key: doc:d8ea" in box.engram("show", saved["id"]).stdout
