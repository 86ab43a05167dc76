"""A flipped bit or a zeroed sector is found, repaired from what the home has, and reported."""

import os
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from buffer import locks
from buffer.api.audit import Audit
from buffer.api.reading import Search
from buffer.errors import EngramError
from engram.features import offline
from engram.index import remains, soundness
from engram.index.projection import Projection
from engram.service import repair
from engram.store import acknowledged, checksums, copies, sqlite, wal
from engram.store.traces import Trace, Traces
from tests.engram.test_repair import PAGE, fill, memories, salvaged, zero
from tests.sandbox import eventually, texts

ACCOUNT = "Pay into account 4417"
NOTES = [f"note number {number:02}" for number in range(20)]
SAMPLE = Path(__file__).parent / "stored" / "v2" / "log.db"


def flip(path, at):
    with open(path, "r+b") as file:
        byte = os.pread(file.fileno(), 1, at)
        os.pwrite(file.fileno(), bytes([byte[0] ^ 1]), at)


def flip_in(path, text):
    """In the last place that holds it."""
    flip(path, Path(path).read_bytes().rindex(text.encode()))


def drop_other_sources(box, index=True):
    shutil.rmtree(box.path / "copies", ignore_errors=True)
    if index:
        sqlite.delete(box.home.index)


def news(box):
    return " ".join(box.json("status").get("damage", {}).get("incidents", ()))


@pytest.fixture
def account(box):
    """Its id, in a stopped home with a copy."""
    box.start()
    _, saved, _ = box.save("before", ACCOUNT, "after", trust="confirmed")
    box.call("drain")
    box.call("copy-log")
    box.engram("stop")
    return saved["id"]


@pytest.mark.parametrize("part", ["text", "id", "trust"])
@pytest.mark.parametrize("source", ["copies", "index"])
def test_a_flipped_bit_is_never_passed_on_and_repair_undoes_it(box, account, part, source):
    before = box.events()
    flip_in(box.home.log, {"text": "4417", "id": f"{account}observed", "trust": "confirmed"}[part])
    drop_other_sources(box, False) if source == "index" else sqlite.delete(box.home.index)
    for command in (["export"], ["backup", "--plain", box.folder / "backup"]):
        assert "checksum" in box.engram(*command, code=1).stderr
    assert not (box.folder / "backup").exists()
    box.start()
    assert box.json("status")["health"] == "failing"
    for command in (["search", "account"], ["history", account], ["reindex"]):
        assert "5417" not in box.engram(*command, code=None).stdout
    box.call("copy-log")
    assert set(box.files_holding("5417")) <= {"log.db"} or part != "text"

    outcome = box.json("doctor", "--repair")["repair"]
    assert (outcome["lost"], outcome["sources"][source] > 0) == (0, True)
    assert sorted(box.events(), key=lambda e: e["id"]) == sorted(before, key=lambda e: e["id"])
    assert "all 3 events were recovered" in news(box)


def test_an_event_with_no_sound_reading_is_named_until_that_is_dismissed(box, account):
    flip_in(box.home.log, "4417")
    drop_other_sources(box)
    said = box.engram("doctor", "--repair", code=1).stdout
    assert f"1 of 3 events were lost (damaged: {account[:8]} of " in said
    assert memories(box) == ["after", "before"]
    assert box.json("status")["health"] == "degraded"
    box.engram("doctor", "--repair")
    assert box.json("status")["health"] == "ok"


def test_a_rewrite_does_not_bless_a_damaged_row(box):
    log, [event] = fill(box.home, [50])
    with closing(log):
        log.execute("UPDATE events SET time = '3' || substr(time, 2)")
        log.execute(checksums.SET_BODIES, (checksums.rows([event]),))
    assert "checksum" in repair.fault(box.home)


def test_no_flipped_bit_in_a_row_or_its_page_passes_for_an_event(box):
    log, events = fill(box.home, [10, 10])
    log.close()
    whole = Path(box.home.log).read_bytes()
    page = whole.rindex(b"observed") // PAGE * PAGE
    for at in (*range(page, page + 12), *range(page + PAGE - 600, page + PAGE)):
        Path(box.home.log).write_bytes(whole)
        flip(box.home.log, at)
        found = list(salvaged(box.home.log).values())
        assert all(event in events for event in found)
        assert len(found) == 2 or repair.fault(box.home)


def test_a_damaged_copy_is_replaced_and_is_not_believed(box, account):
    [copy] = copies.paths(box.home)
    flip_in(copy, "4417")
    hurt = Path(copy).read_bytes()
    assert f"{copy} is damaged" in box.engram("doctor").stdout
    assert copy not in copies.paths(box.home)
    assert ACCOUNT in str(salvaged(copies.paths(box.home)[-1]))

    box.engram("stop")
    drop_other_sources(box)
    Path(copy).parent.mkdir()
    Path(copy).write_bytes(hurt)
    flip_in(box.home.log, "before")
    box.engram("doctor", "--repair")
    assert memories(box) == [ACCOUNT, "after", "before"]


def test_the_index_gives_back_each_version_exactly(box):
    shutil.copy(SAMPLE, box.home.log)
    box.start()
    box.save({"text": "dated", "at": "2020-01-02T03:04:05.678Z", "key": "k"}, global_key=True)
    box.call("drain")
    with_text = [event for event in box.events() if "text" in event["body"]]
    assert [event for page in remains.pages(box.home.index, 100) for event in page] == with_text


def killed_after_notes(box):
    """The frames of the log's WAL, which alone holds twenty commits."""
    box.start()
    assert {box.save(note)[0]["status"] for note in NOTES} <= {"stored", "buffered"}
    box.call("drain")
    box.kill()
    with open(f"{box.home.log}-wal", "rb") as file:
        return wal.frames(file.fileno())


WAL_BYTES = {
    "header": lambda frames: 17,
    "first salt": lambda frames: frames[0].offset - 16,
    "first page": lambda frames: frames[0].offset + 200,
    "page number": lambda frames: frames[len(frames) // 3].offset - 21,
    "page": lambda frames: frames[len(frames) // 3].offset + 4000,
}


@pytest.mark.parametrize("where", WAL_BYTES)
@pytest.mark.parametrize("noted", [True, False])
def test_commits_after_a_damaged_frame_are_taken_back_from_the_wal_alone(box, where, noted):
    frames = killed_after_notes(box)
    drop_other_sources(box)
    flip(f"{box.home.log}-wal", WAL_BYTES[where](frames))
    if noted:
        assert "doctor --repair" in box.engram("export", code=1).stderr
        assert box.json("status")["health"] == "failing"
    else:
        os.unlink(box.home.log + acknowledged.SUFFIX)
    assert box.call("drain")["health"] == "ok"
    assert memories(box) == NOTES
    assert "all 20 events were recovered" in news(box)


@pytest.mark.parametrize("indexed", [True, False])
@pytest.mark.parametrize("harm", ["last row", "deleted", "zeroed"])
def test_what_the_wal_has_lost_comes_from_the_index_or_is_reported(box, harm, indexed):
    killed_after_notes(box)
    drop_other_sources(box, index=not indexed)
    path = Path(f"{box.home.log}-wal")
    if harm == "last row":
        path.write_bytes(path.read_bytes().replace(b"number 19", b"number 18"))
    else:
        path.unlink() if harm == "deleted" else zero(path, 0, path.stat().st_size)
    if box.engram("start", code=None).returncode:
        box.engram("doctor", "--repair", code=None)
    status = box.call("drain")
    lost = 0 if indexed else 1 if harm == "last row" else 20
    assert memories(box) == NOTES[: 20 - lost]
    assert status["health"] == ("degraded" if lost else "ok")
    assert (f"{lost} of 20 events were lost" if lost else "were recovered") in news(box)


def test_a_commit_that_was_cut_short_is_no_damage(box):
    frames = killed_after_notes(box)
    path = Path(f"{box.home.log}-wal")
    path.write_bytes(path.read_bytes() + path.read_bytes()[frames[-1].offset - 24 :])
    assert box.call("drain")["health"] == "ok"
    assert (memories(box), news(box), repair.set_aside(box.home)) == (NOTES, "", [])


def pages_of(path, table, kind="leaf"):
    with closing(sqlite.open_readonly(str(path))) as db:
        found = "SELECT pageno FROM dbstat WHERE name = ? AND pagetype = ? ORDER BY path"
        return [(number - 1) * PAGE for (number,) in sqlite.rows(db, found, table, kind)]


@pytest.mark.parametrize("running", [False, True])
@pytest.mark.parametrize("table", ["words_data", "documents", "versions"])
def test_a_zeroed_sector_of_the_index_hides_nothing(box, table, running):
    box.save(*NOTES, ACCOUNT)
    box.call("drain")
    box.engram("stop")
    page = pages_of(box.home.index, table)[-1]
    if running:
        box.start()
    zero(box.home.index, page + PAGE - 512, 512)
    assert texts(box.call("search", query="account 4417")) == [ACCOUNT]
    assert box.call("drain")["health"] == "ok"
    assert "index.db was damaged" in news(box)


def test_a_search_with_no_daemon_refuses_a_damaged_index(box, account):
    zero(box.home.index, pages_of(box.home.index, "words_data")[0] + PAGE - 512, 512)
    with pytest.raises(EngramError, match="does not match its checksum"):
        offline.answer(box.home, Search(query="account"), "no daemon", person=False)


def test_every_page_of_the_index_is_missed_if_zeroed_or_flipped(model_box):
    box = model_box
    box.save(*NOTES[:7], "a long text " * 500)
    box.call("drain")
    box.engram("stop")
    whole, hurt = Path(box.home.index).read_bytes(), box.folder / "hurt.db"
    assert soundness.first_damage(box.home.index) is None
    for at in range(0, len(whole), PAGE):
        for harm in (lambda at: flip(hurt, at + 3000), lambda at: zero(hurt, at, PAGE)):
            sqlite.delete(str(hurt))
            hurt.write_bytes(whole)
            harm(at)
            assert hurt.read_bytes() == whole or soundness.first_damage(str(hurt)), at // PAGE

    zero(box.home.index, pages_of(box.home.index, "vectors_vector_chunks00", "overflow")[2], PAGE)
    box.call("search", query="a note about a long text")
    assert "a vector is zeroed" in news(box)


@pytest.mark.parametrize("where", ["header", "leaf"])
def test_damaged_traces_keep_what_is_sound_and_the_audit_says_so(box, where):
    box.start()
    queries = [f"question {number}" + " about things" * 20 for number in range(60)]
    for query in queries:
        box.call("search", query=query)
    assert box.call("audit")["notices"] == []
    path = box.path / "traces.db"
    eventually(lambda: not sqlite.size(f"{path}-wal"))
    box.engram("stop")
    flip(path, 0) if where == "header" else flip_in(path, "question 30")
    audit = box.call("audit", limit=100)
    kept = {trace["query"] for trace in audit["traces"]}
    assert kept <= set(queries)
    assert len(kept) == 60 if where == "header" else 45 <= len(kept) < 60
    assert f"{len(kept)} traces kept" in audit["notices"][0]
    assert "traces.db was damaged" in box.engram("audit").stderr
    assert box.json("status")["health"] == "degraded"


def test_traces_from_before_page_checksums_gain_them(tmp_path, monkeypatch):
    path = str(tmp_path / "traces.db")
    with monkeypatch.context() as patch:
        patch.setattr(sqlite, "sum_pages", lambda db: None)
        with closing(Traces(path)) as traces:
            traces.add([Trace(1.5, "codex", "search", "which port", None, None, [], [])], str)
    with closing(Traces(path)) as traces:
        assert traces.newest(Audit(limit=1), 0, 2, [])[0]["query"] == "which port"
    flip_in(path, "which port")
    assert sqlite.first_damage(path)


def test_repair_waits_two_seconds_for_the_homes_lock(box, monkeypatch):
    fill(box.home, [10])[0].close()
    held, waited = locks.take(box.home.lock), []

    def sleep(seconds):
        waited.append(seconds)
        if len(waited) == round(1.9 / seconds):
            os.close(held)

    monkeypatch.setattr(locks.time, "sleep", sleep)
    assert repair.rebuild(box.home, "asked to").survived == 1


def test_traces_after_a_damaged_frame_are_kept(tmp_path):
    path, hurt = str(tmp_path / "traces.db"), str(tmp_path / "hurt.db")
    with closing(Traces(path)) as traces:
        for note in NOTES:
            traces.add([Trace(1.5, "codex", "search", note, None, None, [], [])], str)
        for suffix in ("", "-wal"):
            shutil.copy(path + suffix, hurt + suffix)
    flip(f"{hurt}-wal", Path(f"{hurt}-wal").read_bytes().index(b"number 03"))
    with pytest.raises(sqlite.DAMAGE, match="WAL"):
        Traces(hurt)
    with closing(Traces(str(tmp_path / "new.db"))) as traces:
        traces.take_from(hurt)
        assert sorted(each["query"] for each in traces.newest(Audit(limit=99), 0, 2, [])) == NOTES


def test_an_index_whose_wal_is_broken_is_rebuilt(box):
    fill(box.home, [10])[0].close()
    with closing(Projection(box.home.log, str(box.folder / "index.db"))) as index:
        for _ in range(3):
            fill(box.home, [10])[0].close()
            index.step()
        for suffix in ("", "-wal"):
            shutil.copy(box.folder / f"index.db{suffix}", box.home.index + suffix)
    flip(f"{box.home.index}-wal", 200)
    assert box.call("drain")["memories"] == 4
    assert "its WAL lost finished commits" in news(box)
