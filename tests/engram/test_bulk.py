"""Forget, restore and purge by filters, and purging what was derived."""

import asyncio

import pytest

from buffer import cycles
from buffer.errors import Forbidden, Refused
from buffer.events import new_event
from engram.store.log import Log
from engram.store.projects import Projects
from engram.store.writer import Writer
from tests.sandbox import texts

AGENT = {"CURSOR_AGENT": "1"}


def left(box):
    return sorted(texts(box.call("recent", limit=100)))


@pytest.fixture
def filled(box):
    box.start()
    box.save(
        {"text": "xylophone old", "project": "shop", "at": "2024-01-01"},
        {"text": "xylophone new", "project": "shop", "source": "shell"},
        {"text": "elsewhere", "project": "blog", "source": "shell"},
        {"text": "likes tabs", "kind": "preference"},
    )
    return box


def test_what_matches_is_shown_before_anything_changes(filled):
    box, before = filled, left(filled)
    refusal = box.engram("purge", "--project", "shop", code=1).stderr
    assert "xylophone old" in refusal
    assert "Matching: 2 memories (2 in shop)" in refusal
    assert box.json("forget", "--source", "shell", "--dry-run")["projects"] == {
        "shop": 1,
        "blog": 1,
    }
    assert box.at_terminal("engram", "purge", "--since", "1d", keys=[("[y/N]", "\n")]).returncode
    for mistake in ([], ["--all-projects"], ["--project", "", "--source", "shell"]):
        box.engram("purge", "--yes", *mistake, code=2)
    assert "empty" in box.engram("purge", "-y", "--tag", " ", "--since", "1d", code=1).stderr
    assert "No project" in box.engram("purge", "-y", "--project", "shpo", code=1).stderr
    assert left(box) == before


def test_forget_restore_and_purge_by_filters(filled):
    box = filled
    assert box.json("forget", "--project", "shop", "--until", "2024-01-01", "-y")["count"] == 1
    assert left(box) == ["elsewhere", "likes tabs", "xylophone new"]
    box.engram("restore", "--project", "shop", "-y")
    assert "xylophone old" in left(box)
    box.call("forget-matching", until="2025-01-01")
    assert "purged 2 memories" in box.engram("purge", "--project", "shop", "-y").stdout
    assert left(box) == ["elsewhere", "likes tabs"]
    assert box.files_holding("xylophon") == []


def test_a_change_covers_many_pages_but_nothing_written_after_its_preview(box):
    box.save(*({"text": f"xylophone {n}", "tags": ["junk"]} for n in range(750)))
    preview = box.call("matches", action="purge", tag="junk")
    assert (preview["count"], len(preview["sample"])) == (750, 10)
    box.save({"text": "unseen", "tags": ["junk"]})
    assert box.call("forget-matching", tag="junk", through=preview["through"])["count"] == 750
    assert box.call("purge-matching", tag="junk", through=preview["through"])["count"] == 750
    assert (left(box), box.files_holding("xylophon")) == (["unseen"], [])


@pytest.mark.parametrize(
    ("narrower", "picked"),
    [({"confirmed": True}, "mine"), ({"failed": True}, "make"), ({"folder": "/srv"}, "ls")],
)
def test_every_filter_narrows_a_change(box, narrower, picked):
    box.start()
    box.save({"text": "mine", "project": "shop"}, trust="confirmed", agent="user")
    commands = {"make": {"exit": 2, "cwd": "/tmp"}, "ls": {"exit": 0, "cwd": "/srv"}}
    for text, data in commands.items():
        box.save({"text": text, "kind": "command", "project": "shop", "data": data})
    others = sorted({"mine", "make", "ls"} - {picked})
    assert box.call("forget-matching", person=True, **narrower)["count"] == 1
    assert left(box) == others
    assert box.call("restore-matching", person=True, **narrower)["count"] == 1
    assert box.call("matches", action="purge", project="shop", **narrower)["whole_project"] is None
    box.call("purge-matching", project="shop", person=True, **narrower)
    assert left(box) == others


def test_a_filter_that_a_change_cannot_honour_is_refused(filled):
    box, before = filled, left(filled)
    for mistake in ({"as_of": "2024-06-01"}, {"folder": " "}, {"until": 0}, {"agent": [""]}):
        with pytest.raises(Refused, match=next(iter(mistake))):
            box.call("purge-matching", project="shop", **mistake)
    with pytest.raises(Refused, match="at least one filter"):
        box.call("purge-matching", all_projects=True, confirmed=False, tag=[])
    with pytest.raises(Refused, match="not both"):
        box.call("matches", action="purge", last=True, source="shell")
    assert left(box) == before


def test_filters_give_an_agent_no_more_power(filled):
    box = filled
    (mine,) = box.save({"text": "mine", "project": "shop"}, trust="confirmed", agent="user")
    with pytest.raises(Forbidden):
        box.call("purge-matching", project="shop", asker="codex")
    assert len(left(box)) == 5
    answer = box.json("forget", "--project", "shop", "-y", env=AGENT)
    assert (answer["count"], answer["proposed"]) == (2, 1)
    box.save({"text": "theirs", "replaces": mine["id"]}, agent="codex")
    preview = box.call("matches", action="purge", agent="codex")
    assert (preview["count"], preview["only_in_history"]) == (0, 1)


def test_a_purge_takes_what_was_derived_in_this_home_or_another(box, other_box):
    box.start()
    source, _ = (each["id"] for each in box.save("the source", "unrelated"))
    other = other_box()
    other.call("import", events=box.events())
    for home in (box, other):
        data = {"derived_from": [source], "pointer": "notes/a.md"}
        (child,) = home.save({"text": "xylophone child", "data": data})
        home.save({"text": "xylophone grandchild", "data": {"derived_from": [child["id"]]}})
    done = box.at_terminal("engram", "purge", source, keys=[("2 memories derived", "y\n")])
    assert "notes/a.md" in done.stdout
    other.call("import", events=box.events())
    other.call("finish-erasing")
    for home in (box, other):
        assert (left(home), home.files_holding("xylophon")) == (["unrelated"], [])


def test_after_a_crash_a_purge_still_reaches_what_only_quotes_the_text(box):
    box.start()
    box.call("search", query="an early xylophone")
    (saved,) = box.save("xylophone lessons")
    cycles.start(box.home, "book xylophone lessons")
    box.call("audit")
    box.kill()

    async def commit_the_tombstone_only():
        log = Log(box.home.log)
        await log.open()
        body = {"memory": saved["id"], "targets": [saved["id"]], "whole": True}
        async with Writer(log, Projects(), lambda: None).exclusive() as appender:
            await appender.append([new_event("purged", body)])
        await log.close()

    asyncio.run(commit_the_tombstone_only())
    (box.path / "purging" / ("a" * 32)).write_text('[{"text": "never committed"}]')
    box.call("finish-erasing")
    assert (box.files_holding("xylophon"), list((box.path / "purging").iterdir())) == ([], [])
