"""Erasing a secret that the policy missed."""

import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from buffer import cycles
from buffer.errors import Refused
from buffer.observation import draft
from buffer.redacted import MARKER
from engram.store.redaction import Redactions, new_redaction
from tests.sandbox import eventually, texts

SECRET = "Zanzibarquokka"
AWKWARD = 'größe "a\\b"\n東京'


def everything(box):
    return sorted(texts(box.call("recent", limit=100)))


def stored_now(box, fields, **writer):
    """The daemon's own answer, however long it takes."""
    event = draft(fields, box.home, source="test", **writer)
    return box.call("drafts", drafts=[event])["results"][0]


def take(box, events):
    box.call("import", events=events)
    box.call("finish-erasing")


@pytest.fixture(scope="module")
def awkward():
    return Redactions([new_redaction(AWKWARD, {})])


@settings(deadline=None, database=None)
@given(st.lists(st.text(), min_size=1, max_size=4))
def test_a_secret_is_recognised_in_any_surroundings(awkward, pieces):
    masked = awkward.text(AWKWARD.join(pieces))
    assert masked == MARKER.join(pieces) == awkward.text(masked)


def test_the_secret_leaves_every_file_and_the_memories_stay(box):
    box.start()
    fields = {"key": SECRET, "tags": [SECRET], "thread": SECRET, "data": {SECRET: [f"a{SECRET}"]}}
    (old,) = box.save({"text": f"door {SECRET} one", **fields}, trust="confirmed")
    box.save({"text": f"door {SECRET} two", "replaces": old["id"]}, trust="confirmed")
    hidden, kept = box.save(f"hidden {SECRET}", {"text": "plain", "project": f"{SECRET}-app"})
    box.call("forget", id=hidden["id"])
    box.call("feedback", id=kept["id"], vote="stale", note=f"see {SECRET}")
    box.call("search", query=f"what is {SECRET}")
    os.makedirs(box.home.rejected)
    (box.path / "spool/rejected/1.jsonl").write_text(f'{{"text": "cut {SECRET} sho')
    refusal = box.engram("redact", stdin=SECRET, code=1).stderr
    assert (f"door {MARKER} one" in refusal, SECRET in refusal) == (True, False)
    assert "log.db" in str(box.files_holding(SECRET))
    answer = box.json("redact", "--yes", stdin=f"\ufeff{SECRET}\r\n")
    assert (answer["count"], answer["still_in"], box.files_holding(SECRET)) == (3, [], [])
    (hit,) = box.call("search", query="door")["hits"]
    assert (hit["text"], hit["trust"]) == (f"door {MARKER} two", "confirmed")
    assert texts(box.call("search", query=SECRET)) == []
    assert box.call("audit")["traces"][0]["query"] == MARKER
    assert box.call("verify") == {"repaired": None}
    assert box.files_holding(SECRET) == []


def test_it_stays_out_of_later_writes_and_rescans(box):
    scanned = {"text": f"door {SECRET}", "key": "line-1"}
    stored_now(box, scanned, global_key=True)
    box.call("redact", secret=SECRET)
    box.kill()
    box.save(f"buffered {SECRET}")
    box.start()
    assert stored_now(box, scanned, global_key=True)["status"] == "duplicate"
    assert everything(box) == [f"buffered {MARKER}", f"door {MARKER}"]
    assert box.files_holding(SECRET) == []


def test_it_holds_in_any_order_and_in_other_homes(box, other_box):
    box.start()
    box.save(f"door {SECRET}")
    older = box.events()
    box.call("redact", secret=SECRET)
    newer = box.events()
    redaction = [event for event in newer if event["type"] == "redaction"]
    assert SECRET.lower() not in str(newer).lower()
    take(box, older)
    assert box.files_holding(SECRET) == []
    for batches in ((older, newer), (redaction, older), (older + redaction,)):
        other = other_box()
        other.save(f"its own {SECRET}")
        for batch in batches:
            take(other, batch)
        assert everything(other) == [f"door {MARKER}", f"its own {MARKER}"]
        assert other.files_holding(SECRET) == []
        other.close()


def test_a_redaction_that_a_crash_interrupted_is_finished_at_the_next_start(box):
    box.save(f"door {SECRET}")
    cycles.start(box.home, f"rotate {SECRET}")
    box.call("drain")
    box.call("import", events=[new_redaction(SECRET, {})])
    box.kill()
    box.start()
    eventually(lambda: not box.files_holding(SECRET))
    assert everything(box) == [f"door {MARKER}"]


def test_a_secret_is_typed_unseen_and_never_an_argument(box):
    box.save(f"door {SECRET}")
    refusal = box.engram("redact", SECRET, "--yes", code=2).stderr
    assert ("history" in refusal, SECRET in refusal) == (True, False)
    assert "agent" in box.engram("redact", "-y", stdin=SECRET, env={"AI_AGENT": "a"}, code=1).stderr
    keys = [("Secret", f"{SECRET}\n"), ("[y/N]", "y\n")]
    done = box.at_terminal("setsid", "--wait", "engram", "redact", keys=keys)
    assert (done.returncode, SECRET in done.stdout) == (0, False)
    assert everything(box) == [f"door {MARKER}"]


def test_a_file_that_still_holds_it_is_named(box):
    (box.path / "notes.txt").write_text(SECRET)
    assert "STILL IN" in box.engram("redact", "--yes", stdin=SECRET, code=1).stdout


def test_bad_secrets_and_redactions_are_refused_and_meaning_is_never_masked(box):
    for secret in ("", "abc", "x" * 20_000, "redacted", 123456):
        with pytest.raises(Refused):
            box.call("redact", secret=secret)
    damaged = new_redaction(SECRET, {})
    damaged["body"]["length"] = -1
    with pytest.raises(Refused, match="malformed"):
        take(box, [damaged])
    box.save({"text": "a decision", "kind": "decision", "data": {"pin": 48151623}})
    for secret in ("decision", "48151623"):
        box.call("redact", secret=secret)
    (hit,) = box.call("recent")["hits"]
    assert (hit["text"], hit["kind"], hit["data"]) == (f"a {MARKER}", "decision", {"pin": MARKER})


def test_a_project_named_with_the_secret_stays_one_project_and_never_brings_it_back(box):
    box.start()
    box.save({"text": "before", "project": f"{SECRET}-app"})
    box.call("redact", secret=SECRET)
    for project in ("app", "new", "new"):
        box.save({"text": "after", "project": f"{SECRET}-{project}"})
    assert {each["name"]: each["memories"] for each in box.call("projects")["projects"]} == {
        "[secret:redacted]-app": 2,
        "[secret:redacted]-new": 2,
    }
    assert box.files_holding(SECRET) == []
