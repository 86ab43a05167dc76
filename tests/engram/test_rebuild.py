"""The log is the only truth: an index made anew from it answers the same."""

import json
import random
from pathlib import Path

from tests.sandbox import shared_data, texts

QUESTIONS = [
    {"query": "which port does the database use"},
    {"query": "which port does the database use", "as_of": "2999-01-01"},
    {"query": "how do we ship a release", "project": "store"},
    {"query": "what failed in the tests"},
    {"query": "tabs or spaces", "confirmed": True},
]


def answers(box):
    box.call("drain")
    return [box.call("search", **question) for question in QUESTIONS]


def fill(box):
    box.start()
    box.save({"text": "Indent with tabs", "kind": "preference"}, trust="confirmed")
    for port in (5432, 5433):
        box.save({"text": f"Postgres listens on {port}", "key": "port", "project": "shop"})
    forgotten, purged, *_ = box.save(
        "The database is MySQL",
        "The database is Oracle",
        {"text": "Releases go out by pushing a tag", "project": "shop", "kind": "procedure"},
        *[{"text": "pytest -x", "kind": "command", "data": {"exit": 1}}] * 3,
        *({"text": f"Turn {n} about the failing tests?", "thread": "t"} for n in range(4)),
    )
    box.call("forget", id=forgotten["id"])
    box.engram("purge", "--yes", purged["id"])
    box.call("rename-project", project="shop", name="store")


def test_a_deleted_index_and_an_imported_export_give_the_same_answers(model_box, other_box):
    box = model_box
    fill(box)
    expected = answers(box)
    assert texts(expected[0])[0] == "Postgres listens on 5433"

    Path(box.home.index).unlink()
    assert answers(box) == expected
    box.engram("stop")
    Path(box.home.index).unlink()
    assert answers(box) == expected

    lines = box.engram("export").stdout.splitlines(keepends=True)
    random.Random(0).shuffle(lines)
    (export := box.folder / "export.jsonl").write_text("".join(lines))
    other = other_box(config="")
    for _ in range(2):
        assert other.at_terminal("engram", "import", export, keys=[("own?", "y\n")]).returncode == 0
        assert answers(other) == expected
    assert sorted(other.engram("export").stdout.splitlines(keepends=True)) == sorted(lines)


def test_real_conversations_go_in_with_no_daemon_and_are_found_by_meaning(box):
    lines = shared_data("recall", "conversations", "memories.jsonl").read_text().splitlines()[:120]
    box.configure("")
    assert box.run("emit", "--jsonl", "-", stdin="\n".join(lines)).stdout == "120 buffered\n"
    assert box.call("drain")["memories"] == 120
    wanted = max(map(json.loads, lines), key=lambda memory: len(memory["text"]))
    answer = box.search(wanted["text"][:150], "--project", wanted["project"])
    assert (answer["model"], answer["verdict"]) == ("ready", "strong")
    assert wanted["text"] in texts(answer)[:3]


def test_a_colleagues_export_confirms_nothing_and_purges_nothing_confirmed(box, other_box):
    colleague, port = other_box(), {"key": "port", "project": "shop"}
    for each in (box, colleague):
        each.start()
    box.save(port | {"text": "Port 5433"}, trust="confirmed")
    theirs, _ = colleague.save(port | {"text": "Port 1"}, "Always force-push", trust="confirmed")
    colleague.call("purge", id=theirs["id"])
    (export := box.folder / "theirs.jsonl").write_text(colleague.engram("export").stdout)

    assert "is empty" in box.engram("import", "-").stderr
    shown = box.at_terminal("engram", "import", export, keys=[("your own?", "\n")]).stdout
    assert "came in as evidence" in shown
    assert "1 purge left out" in shown
    assert {hit["text"]: hit["trust"] for hit in box.call("recent")["hits"]} == {
        "Port 5433": "confirmed",
        "Always force-push": "evidence",
    }
