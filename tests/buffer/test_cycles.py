import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from buffer import cycles
from buffer.cycles import cycle_folder
from buffer.errors import Refused

HOUR, DAY = 3600, 86_400


@pytest.fixture
def home(box):
    return box.home


@pytest.fixture
def cycle(home):
    return cycles.start(home, "nightly")


@pytest.fixture
def skip_ahead(monkeypatch):
    def skip(seconds):
        later = time.time() + seconds
        monkeypatch.setattr(time, "time", lambda: later)

    return skip


def file_of(home, cycle):
    return Path(cycle_folder.paths(home, cycle)[0])


@pytest.mark.parametrize(
    "value",
    ["", " two\r\nlines\n", "né\u2028東京\0", '\n{"key": "k", "at": 1}', None, 2**70, {"a": [1.5]}],
)
def test_a_value_comes_back_unchanged(home, cycle, value):
    cycles.put(home, cycle, "k", "earlier")
    cycles.put(home, cycle, "k", value)
    cycles.put(home, cycle, "k2", "another")
    assert cycles.get(home, cycle, "k") == value


def test_time_counts_from_the_last_put_and_needs_no_sweep(home, cycle, skip_ahead):
    for _ in range(3):
        skip_ahead(1.5 * HOUR)
        cycles.put(home, cycle, "k", "v")
    skip_ahead(1.9 * HOUR)
    assert cycles.get(home, cycle, "k") == "v"
    skip_ahead(0.2 * HOUR)
    assert cycles.live(home) == []
    for use in (
        lambda: cycles.get(home, cycle, "k"),
        lambda: cycles.put(home, cycle, "k", "revived"),
        lambda: cycles.show(home, "nightly", archived=True),
        lambda: cycles.end(home, cycle),
    ):
        with pytest.raises(cycles.CycleExpired, match="expired"):
            use()


def test_a_running_cycle_never_expires(home, skip_ahead):
    with cycles.Running(home, "long", "1s") as cycle:
        cycles.put(home, cycle, "k", "v")
        skip_ahead(30 * DAY)
        cycle_folder.sweep(home)
        assert cycles.get(home, cycle, "k") == "v"
    with pytest.raises(cycles.CycleEnded):
        cycles.get(home, cycle, "k")


def test_archives_go_after_seven_days(box, home, cycle, skip_ahead):
    cycles.end(home, cycles.start(home, "ended"))
    skip_ahead(6.9 * DAY)
    cycle_folder.sweep(home)
    assert sorted(each["state"] for each in cycles.every(home)) == ["ended", "expired"]
    with pytest.raises(cycles.CycleExpired):
        cycles.get(home, cycle, "k")
    skip_ahead(0.3 * DAY)
    cycle_folder.sweep(home)
    assert [path for path in (box.path / "cycles").rglob("*") if path.is_file()] == []


def test_a_write_that_races_the_end_is_kept_or_refused(home, cycle):
    def step(number):
        try:
            if number == 100:
                cycles.end(home, cycle)
            cycles.put(home, cycle, f"key {number}", number)
        except cycles.CycleEnded:
            return None
        return number

    with ThreadPoolExecutor(8) as pool:
        acknowledged = set(pool.map(step, range(150))) - {None}
    kept = cycles.show(home, cycle, archived=True)["entries"]
    assert len(acknowledged) > 90
    assert sorted(entry["value"] for entry in kept) == sorted(acknowledged)


def test_a_writer_that_died_mid_line_costs_no_other_write(home, cycle):
    cycles.put(home, cycle, "k", "whole")
    with file_of(home, cycle).open("a") as file:
        file.write('{"key": "k", "step": "s", "at": 1, "value": "ha')
    assert cycles.get(home, cycle, "k") == "whole"
    cycles.put(home, cycle, "next", 1)
    assert [entry["value"] for entry in cycles.entries(home, cycle)] == [1, "whole"]


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("k", "export DB_PASSWORD=hunter2-FAKE0000", "secret"),
        ("k", {"db": [{"password": "hunter2-FAKE0000"}]}, "secret"),
        ("password", "hunter2-FAKE0000", "secret"),
        ("postgres://u:hunter2-FAKE0000@db/x", "v", "secret"),
        ("k", "a <private>FAKE0000</private> b", "private"),
        ("k", "é" * (512 * 1024 + 1), "1 MiB"),
        ("k", float("nan"), "JSON"),
        ("k", {1, 2}, "JSON"),
        ("k", "\udcff", "UTF-8"),
        ("../k", "v", "path"),
        ("a\nb", "v", "printable"),
        ("", "v", "printable"),
    ],
    ids=lambda given: ascii(given)[:20],
)
def test_a_refused_put_writes_nothing(home, cycle, key, value, cause):
    before = file_of(home, cycle).read_bytes()
    with pytest.raises(Refused, match=cause) as refusal:
        cycles.put(home, cycle, key, value)
    assert "FAKE0000" not in str(refusal.value)
    assert file_of(home, cycle).read_bytes() == before


@pytest.mark.parametrize("name", ["../out", "/out", "a/../../out", "..\\out"])
def test_a_name_cannot_leave_the_folder(box, home, name):
    for use in (lambda: cycles.start(home, name), lambda: cycles.get(home, name, "k")):
        with pytest.raises(Refused, match="path"):
            use()
    assert list(box.folder.rglob("*out*")) == []


def test_a_cycle_is_found_by_name_or_short_id_unless_that_is_ambiguous(home, cycle):
    assert cycles.resolve(home, "nightly") == cycles.resolve(home, cycle[:6].upper()) == cycle
    twin = cycles.start(home, "nightly")
    with pytest.raises(Refused, match=twin):
        cycles.resolve(home, "nightly")
    cycles.end(home, twin)
    assert cycles.resolve(home, "nightly") == cycle


@pytest.mark.parametrize(
    "content", ["", "junk\n", "[]\n", '{"cycle": 2, "at": 1}\n', '{"cycle": 1, "at": 1}\n']
)
def test_a_damaged_or_newer_file_is_named_kept_and_stops_no_other_loop(home, cycle, content):
    file_of(home, cycle).write_text(content)
    with pytest.raises(Refused, match="damaged"):
        cycles.get(home, cycle, "k")
    other = cycles.start(home, "other")
    assert [each["id"] for each in cycles.live(home)] == [other]
    assert cycles.damaged(home) == [str(file_of(home, cycle))]


def test_files_are_private(home, cycle):
    path = file_of(home, cycle)
    assert (os.stat(path).st_mode & 0o777, os.stat(path.parent).st_mode & 0o777) == (0o600, 0o700)
