"""Each fault loses nothing that was acknowledged, and has a message that names its cause."""

import json
import os
import subprocess
import sys
from pathlib import Path

import apsw
import pytest
import sqlite_vec

from buffer import launch
from engram.cli.checks import sqlite_features
from engram.service import health
from tests.sandbox import Sandbox, eventually, texts


@pytest.fixture
def small_box(tmp_path):
    """A home on a disk of its own, which can be filled or made read-only."""
    disk = tmp_path / "disk"
    disk.mkdir()
    if (
        sys.platform != "linux"
        or subprocess.run(
            ["mount", "-t", "tmpfs", "-o", "size=6m", "tmpfs", disk], capture_output=True
        ).returncode
    ):
        pytest.skip("mounting a small disk needs Linux and root")
    sandbox = Sandbox(disk)
    yield sandbox
    sandbox.close()
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_full_disk(small_box):
    box = small_box
    box.start()
    acknowledged = [box.emit("before the disk filled")["id"]]
    filler = box.folder / "filler"
    with pytest.raises(OSError, match="No space"):
        filler.write_bytes(bytes(8 << 20))
    for number in range(100):
        done = box.run("emit", "--json", f"{number} " + "more words " * 500, code=None)
        if done.returncode:
            break
        acknowledged.append(json.loads(done.stdout)["id"])
    assert done.returncode == 1
    assert "nothing was saved" in done.stderr
    assert "No space left on device" in done.stderr
    assert "No space left on device" in box.engram("doctor", code=1).stdout
    filler.unlink()
    acknowledged.append(box.emit("after room was made")["id"])
    assert box.call("drain")["health"] == "ok"
    assert {hit["id"] for hit in box.call("recent", limit=100)["hits"]} == set(acknowledged)


def test_a_read_only_home_refuses_writes_and_still_answers_by_words(small_box):
    box = small_box
    box.save("staging listens on 6543")
    box.call("drain")
    box.engram("stop")
    box.run("mount", "-o", "remount,ro", box.folder)
    refusal = box.run("emit", "lost?", code=1).stderr
    assert "Read-only file system" in refusal
    assert "`remember`" in refusal
    answer = box.search("which port does staging use")
    assert texts(answer) == ["staging listens on 6543"]
    assert "Read from the files, by words only" in answer["advice"]
    assert texts(box.json("recent")) == ["staging listens on 6543"]


def test_a_stuck_index_shows_everywhere_and_loses_nothing(box):
    box.call("drain")
    index = apsw.Connection(box.home.index)
    index.set_busy_timeout(30_000)
    index.execute(
        "CREATE TRIGGER jam BEFORE INSERT ON documents BEGIN SELECT RAISE(ABORT, 'jammed'); END"
    )
    box.save("one", "two", "three")
    box.kill()
    assert "jammed" in box.engram("drain", code=1).stderr
    status = box.json("status")
    assert (status["health"], status["index"]["pending"]) == ("failing", 3)
    assert "jammed" in status["problems"][0]["problem"]
    assert box.http("GET", "/healthz")[0] == 503
    advice = box.search("two")["advice"]
    assert "Indexing is stuck" in advice
    assert "Not yet indexed: 3 changes" in advice
    index.close()
    assert box.json("reindex")["memories"] == 3
    assert box.http("GET", "/healthz")[0] == 200


def test_an_index_that_lost_rows_is_found_out_and_rebuilt(box):
    box.save("kept", "dropped")
    box.call("drain")
    box.engram("stop")
    apsw.Connection(box.home.index).execute("DELETE FROM words WHERE rowid = 2")
    box.call("drain")
    assert texts(box.search("dropped")) == ["dropped"]


@pytest.mark.parametrize("spared", [0, 4096])
def test_a_damaged_index_is_rebuilt(box, spared):
    box.save("still here")
    box.call("drain")
    box.engram("stop")
    index = Path(box.home.index)
    index.write_bytes(index.read_bytes()[:spared].ljust(index.stat().st_size, b"\xff"))
    assert "index cannot be read" in box.json("status")["problems"][0]["problem"]
    box.call("drain")
    assert texts(box.search("still here")) == ["still here"]


def test_a_damaged_log_is_kept_and_writes_wait_in_the_spool(box):
    box.save(*(f"note {number} " * 40 for number in range(300)))
    box.call("drain")
    box.engram("stop")
    with open(box.home.log, "r+b") as log:
        log.seek(4096 * 20)
        log.write(b"\xff" * 4096)
    damaged = Path(box.home.log).read_bytes()
    box.engram("start", code=None)
    assert box.emit("written after the damage")["status"] == "buffered"
    status = box.json("status")
    assert (status["health"], status["spool"]["pending"]) == ("failing", 1)
    assert "log.db is damaged" in status["problems"][0]["problem"]
    assert Path(box.home.log).read_bytes() == damaged


def test_a_log_from_a_newer_version_is_refused_and_untouched(box):
    box.save("from the future")
    box.call("drain")
    box.engram("stop")
    log = apsw.Connection(box.home.log)
    log.pragma("user_version", 99)
    log.close()
    before = Path(box.home.log).read_bytes()
    for command in (["start"], ["search", "future"], ["export"]):
        assert "upgrade Engram" in box.engram(*command, code=1).stderr
    assert box.emit("meanwhile")["status"] == "buffered"
    assert box.json("status")["health"] == "failing"
    assert Path(box.home.log).read_bytes() == before


def test_doctor_names_a_listener_that_never_answers(box):
    with box.hung_daemon():
        report = box.engram("doctor", code=1).stdout
    assert "did not answer" in report
    assert "daemon.sock" in report


def test_doctor_finds_a_vector_library_that_imports_but_cannot_load(box, monkeypatch):
    (wrong := box.folder / "vec0.so").write_bytes(b"for another machine")
    monkeypatch.setattr(sqlite_vec, "loadable_path", lambda: str(wrong))
    [finding] = sqlite_features.check(box.home)
    assert (finding["severity"], "vec0" in finding["problem"]) == ("failing", True)


def test_a_home_too_deep_for_a_socket_works(other_box, tmp_path):
    box = other_box(folder=tmp_path / ("deep" * 30) / ("er" * 30))
    box.start()
    assert box.call("observations", text="far down")["status"] == "stored"
    assert texts(box.search("far down")) == ["far down"]


def test_a_home_on_nfs_is_warned_of(box, monkeypatch):
    mounts = box.folder / "mounts"
    mounts.write_text(f"/dev/sda / ext4 rw 0 0\nnas:/home {box.folder} nfs4 rw 0 0\n")
    monkeypatch.setattr(health, "MOUNTS", str(mounts))
    [warning] = health.status_from_files(box.home, "not running")["problems"]
    assert "nfs4" in warning["problem"]
    assert "ENGRAM_HOME" in warning["remedy"]


def test_clock_jumps_reorder_no_correction_and_delay_no_job(box):
    box.restart(shifted := box.clock_off_by("+0"))
    box.emit("port is 5432", "--key", "port", env=shifted)
    box.emit("short-lived quokka", "--ttl", "4h", env=shifted)

    box.clock_off_by("+8h")
    assert texts(box.search("short-lived")) == []
    box.emit("shorter-lived wombat", "--ttl", "1s", env=shifted)
    eventually(lambda: box.call("drain") and not box.files_holding("wombat"))
    assert box.files_holding("quokka")  # until the jump is proved

    assert "missed" not in Path(box.home.daemon_log).read_text()  # APScheduler's word for it

    box.clock_off_by("-3d")
    box.emit("port is 5433", "--key", "port", env=shifted)
    assert texts(box.search("port")) == ["port is 5433"]
    elsewhere = box.folder / "elsewhere"
    box.emit("spooled in the past", env=shifted | {"ENGRAM_HOME": str(elsewhere)})
    os.rename(elsewhere / "spool", box.home.spool)
    eventually(lambda: not os.listdir(box.home.spool))
    assert launch.daemon_pid(box.home)
