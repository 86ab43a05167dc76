"""A purged command returns from a shell's history in no home."""

import time
import zlib

import pytest

from buffer import state_file
from tests.engram.replica.homes import events, join, replica_text, sync
from tests.sandbox import WORDS_ONLY, eventually
from tests.scanners.histories import NOON, memories, scan, stored, write
from tests.scanners.test_shells import hook

COMMAND = "ssh zanzibar"
CHECKSUM = f"{zlib.crc32(COMMAND.encode()):08x}"
SHARING = f"{WORDS_ONLY}[sync]\nlocal_kinds = []\n"


@pytest.fixture(autouse=True)
def histories(box):
    write(box.folder / ".zsh_history", f": {NOON + 1}:0;{COMMAND}\n: {NOON + 9}:0;make lint\n")
    write(box.folder / ".bash_history", f"{COMMAND}\n")


def record_and_purge(box, text=COMMAND):
    hook(box, text, NOON + 0.5)
    box.call("purge", id=memories(box)[0]["id"], person=True)


def test_a_home_that_is_restored_from_a_later_backup_keeps_it_out(box, other_box):
    record_and_purge(box)
    box.engram("backup", "--plain", archive := box.folder / "a.gz")
    (restored := other_box()).engram("backup", "restore", archive)
    scan(restored, "shell")
    assert (stored(restored), restored.files_holding("zanzibar")) == (["make lint"], [])


@pytest.mark.parametrize("config", [WORDS_ONLY, SHARING])
@pytest.mark.parametrize("scanned_first", [False, True])
def test_a_home_that_joins_later_keeps_it_out(box, other_box, url, config, scanned_first):
    record_and_purge(box)
    join(url, box)
    assert CHECKSUM not in replica_text(url)
    (laptop := other_box(config)).start()
    if scanned_first:
        assert scan(laptop, "zsh")["stored"] == 2
        scan(laptop, "bash")
    join(url, laptop)
    assert "zanzibar" not in replica_text(url)
    scan(laptop, "shell")
    sync(laptop, box)
    assert (stored(laptop), stored(box)) == (["make lint"], ["make lint"] * (config == SHARING))
    eventually(lambda: box.files_holding("zanzibar") == laptop.files_holding("zanzibar") == [])


def test_an_import_brings_back_no_scan_of_it_but_other_runs_stay(box, other_box):
    write(box.folder / ".zsh_history", f": {NOON}:0;{COMMAND}\n: {NOON - 500}:0;{COMMAND}\n")
    (laptop := other_box()).start()
    assert scan(laptop, "zsh")["stored"] == 2
    record_and_purge(box)
    box.engram("import", write(box.folder / "a.jsonl", laptop.engram("export").stdout))
    assert [each["id"] for each in memories(box)] == [memories(laptop)[0]["id"]]


def test_a_commands_tombstone_never_erases_what_a_person_confirmed(box, other_box):
    (laptop := other_box()).start()
    scan(laptop, "bash")
    laptop.call("confirm", id=memories(laptop)[0]["id"], person=True)
    record_and_purge(box)
    laptop.engram("import", write(box.folder / "a.jsonl", box.engram("export").stdout))
    assert stored(laptop) == [COMMAND]


def test_a_redaction_before_the_purge_does_not_hide_it_from_its_tombstone(box):
    box.call("redact", secret="zanzibar")
    record_and_purge(box)
    scan(box, "shell")
    assert stored(box) == ["make lint"]


def test_the_purged_commands_of_version_1_move_to_the_log(box, other_box):
    path = box.path / "scans/purged-commands.json"
    state_file.write(str(path), {"commands": {CHECKSUM: time.time()}})
    box.start()
    eventually(lambda: not path.exists())
    (laptop := other_box()).call("import", events=list(events(box).values()))
    scan(laptop, "shell")
    assert stored(laptop) == ["make lint"]
