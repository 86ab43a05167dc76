"""Rolling copies, and what is left of a log after real damage."""

import os
import random
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from buffer.events import new_event
from engram.service import repair
from engram.store import acknowledged, checksums, copies, log_format, salvage, sqlite
from tests.sandbox import texts

PAGE = 4096


def fill(home, lengths):
    """A log with no daemon, left open so that its WAL stays."""
    log, events = log_format.open_for_writing(home.log), []
    with log:
        for number, length in enumerate(lengths):
            body = {"text": f"{number} 東京 ".ljust(length, "x"), "kind": "note", "agent": "a"}
            event = new_event("observed", body | {"source": "s", "trust": "evidence"})
            event["body"]["memory"] = event["id"]
            sqlite.rows(log, checksums.INSERT, checksums.rows([event]))
            events.append(event)
    return log, events


def zero(path, start, length):
    with open(path, "r+b") as file:
        file.seek(start)
        file.write(bytes(length))


def salvaged(path):
    return {event["id"]: event for page in salvage.pages(str(path)) for event in page}


def memories(box):
    return sorted(texts(box.call("recent", all_projects=True, limit=100)))


def test_rows_of_every_size_are_read_without_a_header_and_from_the_wal(box):
    log, events = fill(box.home, [*range(3700, 4200, 3), 8300, 200_000])
    log.close()
    log, later = fill(box.home, [10, 20_000] * 5)
    for suffix in ("", "-wal"):
        shutil.copy(box.home.log + suffix, box.folder / f"hurt.db{suffix}")
    log.close()
    zero(box.folder / "hurt.db", 0, 2 * PAGE)
    zero(box.folder / "hurt.db-wal", 0, 32)
    assert list(salvaged(box.folder / "hurt.db").values()) == events + later


def test_a_zeroed_or_garbled_page_costs_only_its_own_rows(box):
    log, events = fill(box.home, [200] * 300 + [9000] * 5)
    log.close()
    whole, hurt, rng = Path(box.home.log).read_bytes(), box.folder / "hurt.db", random.Random(1)
    for at in range(0, len(whole), PAGE):
        for garbage in (bytes(PAGE), b"\x0d\0\0\0\x40" + rng.randbytes(PAGE - 5)):
            hurt.write_bytes(whole[:at] + garbage + whole[at + PAGE :])
            found = salvaged(hurt)
            assert len(found) >= len(events) - 12
            assert list(found.values()) == [event for event in events if event["id"] in found]


def test_a_text_zeroed_in_its_middle_is_found_though_sqlite_passes_it(box):
    fill(box.home, [20_000])[0].close()
    assert repair.fault(box.home) is None
    zero(box.home.log, os.path.getsize(box.home.log) - PAGE + 100, 512)
    assert sqlite.first_damage(box.home.log) is None
    assert "event 1 does not match its checksum" in repair.fault(box.home)


def test_copies_are_topped_up_and_roll_daily(box, monkeypatch):
    now = 1_800_000_000
    monkeypatch.setattr(copies.time, "time", lambda: now)
    for hours in (0, 1, 25, 25, 25):
        now += hours * 3600
        fill(box.home, [10])[0].close()
        copies.refresh(box.home, afresh=False)
    paths = copies.paths(box.home)
    assert [len(salvaged(path)) for path in paths] == [3, 4, 5]
    assert {os.stat(path).st_mode & 0o777 for path in paths} == {0o600}


def test_purge_cleans_every_copy_and_deletes_one_that_cannot_be_cleaned(box):
    secret = box.save("the zanzibar plan " * 500, "kept")[0]["id"]
    box.call("drain")
    [newest] = box.call("copy-log")["copies"]
    older, broken = (shutil.copy(newest, box.path / "copies" / f"log-{n}.db") for n in (2, 1))
    zero(broken, 0, PAGE)
    box.call("purge", id=secret)
    assert not box.files_holding("zanzibar")
    assert str(broken) not in copies.paths(box.home)
    assert "log-1.db is damaged" in box.engram("doctor").stdout
    assert "kept" in str(salvaged(older))


DAMAGE = {
    "zeroed": (lambda log: zero(log, 0, os.path.getsize(log)), 0),
    "empty": (lambda log: os.truncate(log, 0), 0),
    "missing": (os.unlink, 0),
    "header": (lambda log: zero(log, 0, PAGE), 1),
    "index page": (lambda log: zero(log, 2 * PAGE, PAGE), 1),
}


@pytest.mark.parametrize("how", DAMAGE)
def test_a_damaged_log_is_kept_writes_wait_and_repair_counts_what_survived(box, how):
    harm, from_file = DAMAGE[how]
    box.save("copied")
    box.call("drain")
    [copy] = map(Path, box.call("copy-log")["copies"])
    copied = copy.read_bytes()
    box.save("not yet copied")
    box.call("drain")
    box.engram("stop")
    copy.write_bytes(copied)
    harm(box.home.log)
    damaged = None if how == "missing" else Path(box.home.log).read_bytes()

    box.engram("start", code=None)
    assert box.emit("meanwhile")["status"] == "buffered"
    assert box.json("status")["health"] == "failing"
    assert "doctor --repair" in box.engram("doctor", code=1).stdout
    assert "log.db" in box.engram("export", code=1).stderr

    outcome = box.json("doctor", "--repair")["repair"]
    assert outcome["sources"] == {
        "copies": 1,
        "file": from_file,
        "index": 1 - from_file,
        "replica": 0,
    }
    assert (outcome["survived"], outcome["indexed"]) == (2, 2)
    assert (outcome["kept"] and Path(outcome["kept"], "log.db").read_bytes()) == damaged
    assert memories(box) == ["copied", "meanwhile", "not yet copied"]


def test_repair_undoes_no_purge_and_a_later_purge_deletes_the_damaged_file(box):
    first, second = (result["id"] for result in box.save("the zanzibar plan", "the quokka plan"))
    box.call("drain")
    [copy] = map(Path, box.call("copy-log")["copies"])
    uncleaned = copy.read_bytes()
    box.call("purge", id=first)
    assert "needs no repair" in box.engram("doctor", "--repair").stdout
    box.engram("stop")
    copy.write_bytes(uncleaned)  # as if the power had gone in the middle of the purge
    zero(box.home.log, 0, PAGE)

    assert "3 events survived" in box.engram("doctor", "--repair").stdout
    box.call("finish-erasing")
    assert memories(box) == ["the quokka plan"]
    assert not box.files_holding("zanzibar")
    box.call("purge", id=box.save("written since")[0]["id"])
    assert repair.set_aside(box.home)
    box.call("purge", id=second)
    assert not box.files_holding("quokka")


@pytest.mark.parametrize("witness", ["index", "wal"])
def test_an_empty_log_does_not_pass_for_a_new_home_even_without_copies(box, witness):
    box.save("the only note")
    box.call("drain")
    box.kill()
    shutil.rmtree(box.path / "copies", ignore_errors=True)
    sqlite.delete(box.home.index) if witness == "wal" else os.unlink(f"{box.home.log}-wal")
    os.unlink(box.home.log + acknowledged.SUFFIX)
    os.truncate(box.home.log, 0)
    assert box.json("status")["health"] == "failing"
    for command in ("start", "export"):
        assert "had events" in box.engram(command, code=1).stderr
    assert "1 events survived" in box.engram("doctor", "--repair").stdout
    assert memories(box) == ["the only note"]


def test_a_log_that_silently_went_back_in_time_is_made_up_from_its_copy(box):
    _, purged = box.save("early", "purged later")
    box.call("drain")
    box.engram("stop")
    early = Path(box.home.log).read_bytes()
    box.save("late")
    box.call("purge", id=purged["id"])
    box.call("copy-log")
    box.engram("stop")
    Path(box.home.log).write_bytes(early)
    box.save("after the power cut")
    box.call("drain")
    assert memories(box) == ["after the power cut", "early", "late"]


def test_a_log_of_a_newer_format_is_not_repaired(box):
    with closing(fill(box.home, [10])[0]) as log:
        log.pragma("user_version", 99)
    before = Path(box.home.log).read_bytes()
    assert "upgrade" in box.engram("doctor", "--repair", code=1).stderr
    assert Path(box.home.log).read_bytes() == before
