"""A redacted secret stays off the disk at every door that the daemon does not guard."""

import gzip
import json
import os
import sys
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from buffer import cycles, redacted, spool
from buffer.api.reading import Search
from buffer.errors import Refused
from buffer.redacted import MARKER
from emitters.shell import record
from emitters.telegram import receipts, state
from engram.features import offline
from engram.store.redaction import new_redaction
from scanners import schedule
from tests.sandbox import eventually, texts
from tests.scanners.histories import scan

SECRET = "Zanzibarquokka"
AWKWARD = 'größe "a\\b"\n東京'


@pytest.fixture
def down(box):
    """A home that has redacted two secrets, and whose daemon is down."""
    for secret in (SECRET, AWKWARD):
        box.call("redact", secret=secret)
    box.engram("stop")
    return box


def names_holding(box):
    return [path.name for path in box.path.rglob("*") if SECRET.lower() in path.name.lower()]


@settings(deadline=None, database=None)
@given(st.binary(max_size=60), st.integers(1, 20), st.binary(min_size=16, max_size=16))
def test_both_sieves_agree(raw, length, salt):
    rolled = [value for _, value in sorted(redacted._sieves(raw, length, salt.hex()))]
    assert rolled == redacted._sieves_at_once(raw, length, salt.hex()).tolist()


def test_the_spool_and_a_backup_get_it_in_no_field(down):
    fields = ("--tag", SECRET, "--project", f"{SECRET}-app", "--why", SECRET, "--thread", SECRET)
    answer = down.emit(f"door {SECRET}", *fields, "--data", f"{SECRET}=1")
    assert (answer["status"], answer["masked"]) == ("buffered", ["redacted"])
    assert answer["project"] == f"{MARKER}-app"
    down.run("emit", "--jsonl", "-", stdin=json.dumps({"text": f"piped {AWKWARD}"}))
    down.emit("-", stdin=f"{'long ' * 50_000}{SECRET}")
    down.emit("plain", cwd=down.repository(SECRET))
    typed = f"0\0{time.time()}\0\0{down.folder}\0open {SECRET}"
    down.run("emit", "--from-shell", "zsh", stdin=typed)
    assert "key holds" in down.run("emit", "--key", SECRET, "keyed", code=1).stderr
    assert len(spool.pending(down.home)) == 5
    assert down.files_holding(SECRET) == down.files_holding("東京") == []
    down.engram("backup", "--plain", archive := down.folder / "a.gz")
    assert SECRET.lower().encode() not in gzip.decompress(archive.read_bytes()).lower()
    down.call("drain")
    assert {f"door {MARKER}", f"piped {MARKER}"} < set(texts(down.call("recent")))


def test_a_short_emit_loads_no_numpy_and_without_a_redaction_no_matcher(down, other_box):
    def imports(box):
        code = "import sys; sys.argv = ['emit', 'hello']; from emitters.emit import main; main()"
        return box.run(sys.executable, "-X", "importtime", "-c", code).stderr

    assert ("buffer.redacted" in (loaded := imports(down)), "numpy" in loaded) == (True, False)
    assert "buffer.redacted" not in imports(other_box())


def test_a_redaction_of_evidence_spares_what_is_confirmed(down):
    entries = [each | {"reach": "evidence"} for each in redacted.published(down.home)]
    redacted.publish(down.home, entries)
    assert "masked" not in down.save(SECRET, trust="confirmed")[0]
    assert down.save(SECRET)[0]["masked"] == ["redacted"]


def test_a_cycle_refuses_it_in_any_part(down):
    cycle = cycles.start(down.home, "loop")
    for key, value, step in [
        ("k", f"a {SECRET}", "s"),
        ("k", {"deep": [(AWKWARD,)]}, "s"),
        ("k", {SECRET: 1}, "s"),
        (SECRET, "v", "s"),
        ("k", "v", SECRET),
    ]:
        with pytest.raises(Refused, match=r"holds a secret \(redacted\)"):
            cycles.put(down.home, cycle, key, value, step)
    assert SECRET not in down.engram("cycle", "start", f"a-{SECRET}", code=1).stderr
    cycles.put(down.home, cycle, "k", "innocent")
    assert (cycles.get(down.home, cycle, "k"), down.files_holding(SECRET)) == ("innocent", [])


def test_a_home_without_the_file_gains_it_and_loses_what_got_in_meanwhile(down):
    os.remove(down.home.redactions)
    cycle = cycles.start(down.home, "loop")
    cycles.put(down.home, cycle, "plain", f"a {SECRET}")
    cycles.put(down.home, cycle, "escaped", [AWKWARD])
    down.start()
    eventually(lambda: not cycles.entries(down.home, cycle))
    assert len(redacted.published(down.home)) == 2
    assert SECRET not in down.call("context", cycle=cycle)["text"]


def test_a_damaged_file_lets_nothing_through_and_is_written_anew(down):
    (down.path / "redactions.json").write_text('{"v": 1, "redactions": [{"length": 3}]}')
    assert "`engram drain`" in down.run("emit", SECRET, code=1).stderr
    down.engram("drain")
    assert (len(redacted.published(down.home)), down.files_holding(SECRET)) == (2, [])


@pytest.mark.parametrize("redacted_first", [True, False])
def test_the_small_files_neither_take_it_nor_keep_it(box, redacted_first):
    def redact():
        box.call("import", events=[new_redaction(SECRET, {})])
        box.call("finish-erasing")

    if redacted_first:
        redact()
    folder = box.repository(f"{SECRET}-app")
    (folder / "notes.md").write_text("# Notes\nsome words\n")
    box.engram("import", folder / "notes.md")
    box.engram("snapshot", cwd=folder)
    box.engram("hook", "claude-code", "start", stdin=json.dumps({"session_id": f"a-{SECRET}"}))
    record.keep_failure(box.home, f"{folder} cannot be read")
    state.save(box.home, state.State(strangers={"7": SECRET}))
    receipts.save(box.home, "a" * 32, receipts.Receipt(1, 2, SECRET, tags=[SECRET]))
    report = scan(box, "zsh") | {"errors": [f"{folder}: unreadable"]}
    schedule.keep_reports(box.home, [report])
    if not redacted_first:
        holding = {"ledger.db", "snapshot.json", "capture.failure", "state.json", "reports.json"}
        assert holding < set(box.files_holding(SECRET))
        assert names_holding(box)
        redact()
    assert box.files_holding(SECRET) == names_holding(box) == []
    assert receipts.load(box.home, "a" * 32) == receipts.Receipt(1, 2, MARKER, tags=[MARKER])


def test_a_query_that_the_files_answer_is_traced_without_it(down):
    offline.answer(down.home, Search(query=f"what is {SECRET}"), "it is down", person=False)
    assert down.files_holding(SECRET) == []
    assert down.call("audit")["traces"][0]["query"] == f"what is {MARKER}"
