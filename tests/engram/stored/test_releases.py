"""What a release stored opens whole. That release wrote the samples: never change them."""

import json
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import apsw
import pytest

from engram.store import copies, log_format
from tests.sandbox import texts

SAMPLES = Path(__file__).parent / "v1"
LOGS = {"log": SAMPLES / "log.db", "log 2": SAMPLES.parent / "v2" / "log.db"}
PASSPHRASE = {"ENGRAM_PASSPHRASE": "version one sample"}


def bring_in(box, form):
    if form in LOGS:
        shutil.copy(LOGS[form], box.home.log)
        return
    command = ["import", SAMPLES / "export.jsonl"]
    if form == "backup":
        command = ["backup", "restore", SAMPLES / "backup.age"]
    done = box.at_terminal("engram", *command, keys=[("own?", "y\n")], env=PASSPHRASE)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("form", [*LOGS, "export", "backup"])
def test_every_sample_opens_whole(box, form):
    bring_in(box, form)
    Path(box.home.spool).mkdir(exist_ok=True)
    shutil.copy(SAMPLES / "spool.jsonl", box.home.spool)
    assert box.call("drain")["health"] == "ok"

    stored = [json.loads(line) for line in (SAMPLES / "export.jsonl").read_text().splitlines()]
    assert {event["id"] for event in stored} < {event["id"] for event in box.events()}
    hits = box.call("recent")["hits"]
    assert [(hit["text"], hit["project"], hit["trust"]) for hit in hits] == [
        ("Written while the daemon was down", "store", "evidence"),
        ("make test", None, "evidence"),
        ("Change the furnace filter", None, "evidence"),
        ("The door code is [secret:redacted]", None, "evidence"),
        ("Indent with tabs", None, "confirmed"),
        ("Use Postgres for the queue", "store", "confirmed"),
    ]
    assert hits[2]["data"] == {"due": "2099-01-09", "every": "90d"}
    versions = box.call("history", id=hits[-1]["id"])["versions"]
    assert [version["state"] for version in versions] == ["replaced", "current", "proposed"]
    box.call("restore", last=True)
    box.call("observations", text="Again: plugh-xyzzy")
    assert texts(box.call("search", query="forgotten")) == ["A forgotten note"]
    assert texts(box.call("search", query="again")) == ["Again: [secret:redacted]"]


def version_of(path):
    with closing(apsw.Connection(str(path))) as db:
        return db.pragma("user_version")


@pytest.mark.parametrize("form", LOGS)
def test_a_log_is_read_with_no_daemon_and_left_as_it_is(box, form):
    bring_in(box, form)
    assert box.engram("export").stdout == (SAMPLES / "export.jsonl").read_text()
    assert Path(box.home.log).read_bytes() == LOGS[form].read_bytes()


def test_the_copy_and_the_displaced_log_of_version_1_are_taken_in(box):
    (box.path / "copies").mkdir()
    shutil.copy(LOGS["log"], box.path / "copies" / "log-1.db")
    shutil.copy(LOGS["log"], box.path / log_format.DISPLACED)
    assert box.call("drain")["health"] == "ok"
    assert box.engram("export").stdout == (SAMPLES / "export.jsonl").read_text()
    box.call("copy-log")
    assert {version_of(path) for path in copies.paths(box.home)} == {2}


@pytest.mark.parametrize("opener", ["open_for_writing", "open_copy"])
@pytest.mark.parametrize("statement", ["INSERT INTO events", "DROP TABLE", "VACUUM"])
def test_a_migration_that_is_killed_loses_nothing(box, opener, statement):
    bring_in(box, "log")
    dying = f"""
import apsw, os
from engram.store import log_format
def dying(db):
    db.pragma("cache_size", 1)
    db.exec_trace = lambda cursor, sql, bindings: {statement!r} not in sql or os._exit(9)
apsw.connection_hooks.append(dying)
log_format.{opener}({box.home.log!r})
"""
    assert subprocess.run([sys.executable, "-c", dying]).returncode == 9
    assert box.call("drain")["health"] == "ok"
    assert box.engram("export").stdout == (SAMPLES / "export.jsonl").read_text()
    assert version_of(box.home.log) == 2


def test_a_version_1_log_with_a_damaged_id_is_not_migrated_and_repair_doubles_nothing(box):
    (box.path / "copies").mkdir()
    shutil.copy(LOGS["log"], box.path / "copies" / "log-1.db")
    row = b"8c7ccaefac76e5f721e3eccaaca9cbc6observed"
    Path(box.home.log).write_bytes(LOGS["log"].read_bytes().replace(row, b"9" + row[1:]))
    assert "log.db is damaged" in box.engram("start", code=1).stderr
    box.engram("doctor", "--repair")
    assert box.engram("export").stdout == (SAMPLES / "export.jsonl").read_text()
