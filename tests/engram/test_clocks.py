"""A wrong clock erases nothing and reorders nothing."""

import time
from pathlib import Path

import pytest

from buffer import client
from buffer.events import new_event
from engram.service.proved_time import TICK_SECONDS, ProvedTime
from tests.sandbox import eventually, texts

DAY = 86_400


@pytest.mark.parametrize("first_run", [False, True])
def test_a_run_a_year_ahead_erases_nothing(box, first_run):
    if not first_run:
        box.start()
    box.emit("lasting quokka", "--ttl", "30d")
    cycle = box.engram("cycle", "start", "gate").stdout.strip()
    if not first_run:
        box.search("an early question")
        box.call("audit")
    box.restart(box.clock_off_by("+365d"))
    time.sleep(3)  # jobs first run two seconds after a start
    box.call("drain")
    assert texts(box.search("quokka")) == []
    box.restart()
    assert texts(box.search("quokka")) == ["lasting quokka"]
    assert ("an early question" in box.engram("audit").stdout) != first_run
    assert cycle in box.engram("cycle", "list").stdout


def test_a_home_that_begins_a_year_ahead_erases_nothing_that_arrives(box, other_box):
    (right := other_box()).emit("lasting quokka", "--ttl", "30d")
    box.restart(ahead := box.clock_off_by("+365d"))
    box.emit("the first note", env=ahead)
    box.call("drain")
    box.call("import", events=right.events())
    box.emit("fleeting wombat", "--ttl", "1s", env=ahead)
    eventually(lambda: box.call("drain") and not box.files_holding("wombat"))
    box.restart()
    assert texts(box.search("quokka")) == ["lasting quokka"]


def test_a_new_homes_clock_is_proved_by_two_days_of_running():
    now = 1000.0 * DAY
    state = ProvedTime(seen=now, proved=now, begun=True, assumed=now)
    for tick in range(1, 2 * DAY // TICK_SECONDS + 1):
        assert state.holds_from == now
        state = state.after(TICK_SECONDS, now + tick * TICK_SECONDS)
    assert (state.holds_from, state.proved) == (0, 1002 * DAY)


def test_jobs_go_on_after_a_jump_of_decades(box, other_box):
    box.restart(box.clock_off_by("+0"))
    box.clock_off_by("+50y")
    (elsewhere := other_box()).emit("spooled quokka", env={"ENGRAM_AUTOSTART": "0"})
    (spooled,) = Path(elsewhere.home.spool).iterdir()
    Path(box.home.spool).mkdir(exist_ok=True)
    moved = spooled.rename(Path(box.home.spool, spooled.name))
    eventually(lambda: not moved.exists())
    assert texts(box.search("quokka")) == ["spooled quokka"]


def test_a_restart_does_not_take_a_killed_daemons_socket_for_a_daemon(box):
    killed = box.start()
    box.kill()
    box.restart(box.clock_off_by("+0"))
    assert client.call(box.home, "ping")["pid"] != killed


@pytest.mark.parametrize("buffered", [False, True])
def test_a_writer_whose_clock_is_behind_is_told_when_its_ttl_ends(box, buffered):
    box.start()
    assert "note" not in box.emit("on time", "--ttl", "30d")
    box.call("drain")
    behind = box.clock_off_by("-365d")
    box.engram("stop") if buffered else box.restart(behind)
    assert "the clock is behind" in box.run("emit", "quokka", "--ttl", "30d", env=behind).stderr
    lines = '{"text": "numbat", "ttl": "30d"}'
    assert "the clock is behind" in box.run("emit", "--jsonl", "-", stdin=lines, env=behind).stderr
    assert "note" not in box.emit("without a ttl", env=behind)
    assert "note" not in box.emit("hardly shortened", "--ttl", "30d", env=box.clock_off_by("-1h"))


def test_a_write_from_the_future_stretches_no_ttl(box, other_box):
    (ahead := other_box()).emit("from the future", env=box.clock_off_by("+365d"))
    box.call("import", events=ahead.events())
    box.emit("fleeting wombat", "--ttl", "1s")
    eventually(lambda: box.call("drain") and not box.files_holding("wombat"))


def test_what_is_written_after_a_jump_still_expires_in_its_time(box):
    box.start()
    box.emit("earlier quokka", "--ttl", "4h")
    box.call("drain")
    box.restart(ahead := box.clock_off_by("+8h"))
    box.call("drain")
    box.emit("later wombat", "--ttl", "1s", env=ahead)
    eventually(lambda: box.call("drain") and not box.files_holding("wombat"))
    assert box.files_holding("quokka")


def test_a_jump_is_proved_by_two_days_of_running():
    now, state = 1000.0 * DAY, ProvedTime(seen=1000.0 * DAY, proved=1000.0 * DAY)
    now += 365 * DAY
    state = state.after(0, now)
    for tick in range(1, 2 * DAY // TICK_SECONDS + 1):
        assert state.proved < 1003 * DAY
        now += TICK_SECONDS + (DAY if tick % 50 == 0 else 0)  # and now and then it sleeps
        state = state.after(TICK_SECONDS, now)
    assert state.proved == 1367 * DAY
    assert state.after(1, 1001 * DAY).proved == 1001 * DAY


def test_a_jump_that_is_taken_back_is_never_proved():
    state = ProvedTime(seen=1000.0 * DAY, proved=1000.0 * DAY)
    for tick in range(1000):
        wrong = 365 * DAY if tick % 200 < 150 else 0
        state = state.after(TICK_SECONDS, 1000 * DAY + tick * TICK_SECONDS + wrong)
        assert state.proved <= 1000 * DAY + (tick + 1) * TICK_SECONDS


def test_another_homes_expiry_erases_nothing_and_a_backup_undoes_a_wrong_one(box, other_box):
    box.save({"text": "lasting quokka", "ttl": "30d"}, agent="user", trust="confirmed")
    (event,) = before = box.events()
    stone = new_event("purged", {"memory": event["id"], "targets": [event["id"]]})
    blank = event | {"body": {"memory": event["id"], "trust": "confirmed"}}
    box.call("import", events=[blank, stone], person=True)
    box.call("drain")
    assert texts(box.search("quokka")) == ["lasting quokka"]

    (wronged := other_box()).call("import", events=[blank, stone], person=True)
    assert texts(wronged.search("quokka")) == []
    wronged.call("import", events=before, person=True)
    assert [(h["text"], h["trust"]) for h in wronged.search("quokka")["hits"]] == [
        ("lasting quokka", "confirmed")
    ]


@pytest.mark.parametrize("first_is_buffered", [False, True])
def test_buffered_writes_keep_their_order_when_the_clock_steps_back(box, first_is_buffered):
    if not first_is_buffered:
        box.start()
    box.emit("port is 1", "--key", "port")
    note = box.emit("a note")["id"]
    box.engram("stop")
    box.emit("port is 2", "--key", "port", env=box.clock_off_by("-2m"))
    last = box.emit("port is 3", "--key", "port", env=box.clock_off_by("-3d"))["id"]
    box.emit("a better note", "--replaces", note, env=box.clock_off_by("-3d"))
    assert sorted(texts(box.call("recent"))) == ["a better note", "port is 3"]
    history = box.call("history", id=last)["versions"]
    assert [each["text"] for each in history] == ["port is 1", "port is 2", "port is 3"]


def test_a_version_from_a_clock_that_was_ahead_does_not_outlast_later_writes(box, other_box):
    (ahead := other_box()).emit("port is 1", "--key", "port", env=box.clock_off_by("+365d"))
    box.call("import", events=ahead.events())
    box.call("forget", last=True)
    box.engram("stop")
    began = time.time()
    box.emit("port is 2", "--key", "port")
    (hit,) = box.call("recent")["hits"]
    assert (hit["text"], hit["at"][:4]) == ("port is 2", time.strftime("%Y", time.gmtime(began)))
