"""Archives: what they hold, who can open them, and what a restore may change."""

import gzip
import io
import os
import shutil
import signal
import subprocess
import sys
import threading
import tomllib
import tracemalloc
from functools import partial
from pathlib import Path

import pyrage
import pytest

from engram.features.backup import archive, encryption, staging
from engram.features.backup.encryption import CHUNK
from tests.sandbox import WORDS_ONLY, texts

PHRASE = "correct horse battery stäple"
WITH_PHRASE = {"env": {"ENGRAM_PASSPHRASE": PHRASE}}


def memories(box):
    return sorted(texts(box.call("recent", all_projects=True, limit=100)))


def quietly(_):
    pass


def test_an_archive_is_one_age_file_that_only_its_passphrase_restores(box, other_box):
    box.start()
    box.save("the zanzibar plan")
    made = box.json("backup", "home.age", **WITH_PHRASE)
    path = Path(made["path"])
    whole = path.read_bytes()
    assert (made["events"], made["encrypted"], path.stat().st_mode & 0o777) == (1, True, 0o600)
    assert [each.name for each in box.folder.glob("*home.age*")] == ["home.age"]
    assert b"zanzibar" not in whole

    new = other_box()
    (new.folder / "cut.age").write_bytes(whole[:-20])
    for file, phrase, cause in (
        (path, "another horse", "the passphrase is wrong"),
        ("cut.age", PHRASE, "cut short"),
    ):
        refusal = new.engram("backup", "restore", file, env={"ENGRAM_PASSPHRASE": phrase}, code=1)
        assert cause in refusal.stderr
        assert "horse" not in refusal.stderr
        assert os.listdir(new.path) == ["config.toml"]

    (new.folder / "phrase").write_bytes(f"\ufeff{PHRASE}\r\n".encode())
    assert new.json("backup", "restore", path, "--passphrase-file", "phrase")["added"] == 1
    assert memories(new) == ["the zanzibar plan"]


@pytest.mark.skipif(not shutil.which("age"), reason="age is not installed")
def test_a_passphrase_is_typed_twice_unseen_and_the_age_program_opens_the_archive(box):
    box.save("the zanzibar plan")
    typed = [("Passphrase", f"{PHRASE}\n"), ("again", "a slip\n")]
    assert "differ" in box.at_terminal("engram", "backup", "home.age", keys=typed).stdout
    typed[1] = ("again", f"{PHRASE}\n")
    shown = box.at_terminal("engram", "backup", "home.age", keys=typed).stdout
    assert "verified" in shown
    assert "horse" not in shown
    age = ("setsid", "--wait", "--ctty", "age", "-d", "-o", "home.gz", "home.age")
    box.at_terminal(*age, keys=[("passphrase", f"{PHRASE}\n")])
    assert b"zanzibar" in gzip.decompress((box.folder / "home.gz").read_bytes())
    box.configure(f"{WORDS_ONLY}# changed")
    assert "settings differ" in box.engram("backup", "restore", "home.gz").stderr


def test_a_restore_keeps_what_is_newer_and_undoes_no_purge(box):
    box.start()
    old, secret, hidden = (r["id"] for r in box.save("port 5432", "the zanzibar plan", "hidden"))
    box.engram("backup", "--plain", "home.gz")
    box.save({"text": "port 5433", "replaces": old})
    box.call("purge", id=secret)
    box.call("forget", id=hidden)
    assert box.json("backup", "restore", "home.gz")["added"] == 0
    assert memories(box) == ["port 5433"]
    assert not box.files_holding("zanzibar")


def test_the_spool_is_included_and_only_a_person_restores_trust(box, other_box):
    first = box.emit_as_person("port 5432")["id"]
    box.call("drain")
    box.engram("stop")
    assert box.emit_as_person("port 5433", "--replaces", first)["status"] == "buffered"
    made = box.json("backup", "--plain", "home.gz")
    assert (made["events"], made["buffered"]) == (1, 1)

    new = other_box()
    new.start()
    os.unlink(new.home.config)
    answer = new.json("backup", "restore", made["path"])
    assert (answer["added"], answer["demoted"]) == (2, 2)
    assert Path(new.home.config).read_text() == Path(box.home.config).read_text()
    assert [(h["text"], h["trust"]) for h in new.call("recent")["hits"]] == [
        ("port 5433", "evidence")
    ]
    new.at_terminal("engram", "backup", "restore", made["path"], keys=[("own?", "y\n")])
    assert [(h["text"], h["trust"]) for h in new.call("recent")["hits"]] == [
        ("port 5433", "confirmed")
    ]


@pytest.mark.parametrize(
    "setting",
    [
        '[distillation]\napi_key = "let\\"mein" # or api_key="letmein"\nmodel = "m"',
        "distillation = { 'api_key'='letmein', model = 'm' }",
        'distillation.api_key = """\nletmein"""\ndistillation.model = "m"',
    ],
)
def test_an_archive_holds_the_settings_without_their_key(box, setting):
    box.configure(setting)
    archive.write(box.home, str(path := box.folder / "home.gz"), None, quietly)
    with path.open("rb") as file:
        [(_, settings, _)] = archive.records(file)
    assert "mein" not in settings
    assert tomllib.loads(settings) == {"distillation": {"api_key": "", "model": "m"}}


def test_an_archive_made_during_writes_holds_every_earlier_one(box):
    box.start()
    acknowledged, done = [], threading.Event()

    def keep_writing():
        while not done.is_set():
            acknowledged.extend(result["id"] for result in box.save("a note"))

    acknowledged += [result["id"] for result in box.save(*["early"] * 2500)]
    writer = threading.Thread(target=keep_writing)
    writer.start()
    try:
        before = set(acknowledged)
        box.engram("backup", "--plain", "home.gz")
    finally:
        done.set()
        writer.join()
    with open(box.folder / "home.gz", "rb") as file:
        held = {value["id"] for kind, value, _ in archive.records(file) if kind != "config"}
    assert before <= held


def test_a_plain_archive_cut_or_altered_anywhere_is_refused(box):
    box.save("one", "two")
    archive.write(box.home, str(box.folder / "home.gz"), None, quietly)
    whole = (box.folder / "home.gz").read_bytes()

    def read(content):
        file = io.BytesIO(content)
        assert not archive.is_encrypted(file)
        return archive.verify(file, quietly)

    assert read(whole) == {"events": 0, "buffered": 2, "confirmed": 0}
    for size in range(len(whole)):
        with pytest.raises(encryption.Unreadable, match="cut short"):
            read(whole[:size])
    for at in range(10, len(whole) - 9, 7):
        with pytest.raises(encryption.Unreadable):
            read(whole[:at] + bytes([whole[at] ^ 16]) + whole[at + 1 :])
    for content, cause in (
        (b'{"id": "an export"}', "not an Engram backup"),
        (gzip.compress(b"a diary\n"), "not an Engram backup"),
        (gzip.compress(b'{"engram_backup":3}\n'), "upgrade"),
    ):
        with pytest.raises(encryption.Unreadable, match=cause):
            read(content)


def sealed(content):
    pieces = (content[at : at + 50_000] for at in range(0, len(content), 50_000))
    return b"".join(encryption.encrypted(pieces, PHRASE))


def opened(content):
    return encryption.decrypted(io.BytesIO(content), PHRASE).read()


@pytest.fixture
def little_work(monkeypatch):
    monkeypatch.setattr(encryption, "_WORK", 2)


@pytest.mark.usefixtures("little_work")
@pytest.mark.parametrize("size", [0, 1, CHUNK - 1, CHUNK, CHUNK + 1, 2 * CHUNK, 300 * CHUNK + 5])
def test_another_implementation_of_age_agrees_at_the_edges_of_chunks(size):
    content = os.urandom(size)
    assert pyrage.passphrase.decrypt(sealed(content), PHRASE) == opened(sealed(content)) == content


@pytest.mark.skipif(not shutil.which("age"), reason="age is not installed")
def test_what_the_age_program_sealed_opens(box):
    content = os.urandom(2 * CHUNK)
    (box.folder / "plain").write_bytes(content)
    age = ("setsid", "--wait", "--ctty", "age", "-p", "-o", "sealed", "plain")
    box.at_terminal(*age, keys=[("Enter passphrase", f"{PHRASE}\n"), ("Confirm", f"{PHRASE}\n")])
    assert opened((box.folder / "sealed").read_bytes()) == content


@pytest.mark.usefixtures("little_work")
def test_a_key_a_cut_or_a_change_is_not_blamed_on_the_passphrase():
    with pytest.raises(encryption.Unreadable, match="to a key"):
        opened(pyrage.encrypt(b"text", [pyrage.x25519.Identity.generate().to_public()]))
    whole, step = sealed(os.urandom(3 * CHUNK)), CHUNK + 16
    start = len(whole) - 3 * step
    first, second, third = (whole[at : at + step] for at in range(start, len(whole), step))
    for broken in (
        *(whole[:size] for size in (*range(start + 20), start + step, len(whole) - 1)),
        *(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in (start - 30, start, -9)),
        whole[:start] + second + first + third,
        whole + b"\0",
    ):
        with pytest.raises(encryption.Unreadable, match="cut short"):
            opened(broken)
    with pytest.raises(encryption.Unreadable, match="too much work"):
        opened(whole.replace(b" 2\n", b" 40\n", 1))


def paused_backup(box, before=""):
    """A real `engram backup --force`, held before it reads the archive back."""
    script = f"""{before}
import signal, sys
from engram.cli.main import main
from engram.features.backup import archive
archive.verify = lambda *_: (print(flush=True), signal.pause())
signal.signal(signal.SIGTERM, signal.SIG_DFL)
sys.argv[1:] = ["backup", "--plain", "--force", "home.gz"]
main()"""
    process = subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE)
    assert process.stdout.readline() == b"\n"
    return process


def stop(process, number):
    process.send_signal(number)
    process.communicate()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has files without a name")
def test_a_killed_backup_leaves_nothing_but_the_last_one(box):
    box.save("one")
    (box.folder / "home.gz").write_text("the last one")
    stop(paused_backup(box), signal.SIGKILL)
    assert sorted(os.listdir(box.folder)) == ["engram", "home.gz"]
    assert (box.folder / "home.gz").read_text() == "the last one"


def test_where_a_file_needs_a_name_the_next_backup_clears_what_a_dead_one_left(box, monkeypatch):
    box.save("one")
    elsewhere = "import os; vars(os).pop('O_TMPFILE', None)"
    monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    stop(paused_backup(box, elsewhere), signal.SIGTERM)
    assert os.listdir(box.folder) == ["engram"]
    running = paused_backup(box, elsewhere)
    try:
        box.engram("backup", "--plain", "monday.gz")
    finally:
        stop(running, signal.SIGKILL)
    assert len(list(box.folder.glob("*.partial"))) == 1
    for name in ("b.gz.0123abcd.partial", ".b.gz.0123abcd.partial.4567abcd.partial", "my.partial"):
        (box.folder / name).touch()
    with staging.staged(str(box.folder / "b.gz")) as file:
        file.write(b"whole")
    assert sorted(os.listdir(box.folder)) == ["b.gz", "engram", "monday.gz", "my.partial"]


def test_an_export_to_a_file_is_whole_or_absent(box):
    box.save("the plan → 東京")
    printed = box.engram("export").stdout
    box.engram("export", "--output", "all.jsonl")
    path = box.folder / "all.jsonl"
    assert "東京" in printed
    assert (path.read_text(), path.stat().st_mode & 0o777) == (printed, 0o600)
    box.engram("stop")
    Path(box.home.log).write_bytes(b"")
    box.engram("export", "--output", "all.jsonl", "--force", code=1)
    assert path.read_text() == printed
    assert sorted(os.listdir(box.folder)) == ["all.jsonl", "engram"]


@pytest.mark.parametrize("passphrase", [None, PHRASE])
def test_memory_for_an_archive_does_not_grow_with_the_home(box, passphrase, monkeypatch):
    monkeypatch.setattr(archive.zlib, "compressobj", partial(archive.zlib.compressobj, level=0))
    draft = box.save("word " * 50_000)[0]["id"]
    box.call("drain")
    box.engram("stop")
    copies = """
        WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 300) INSERT INTO events
        SELECT NULL, printf('%032x', i), type, v, time, memory, body,
        crc32(CAST(concat(printf('%032x', i), type, v, time, memory, body) AS BLOB))
        FROM n, events WHERE id = ?
    """
    log = archive.log_format.open_for_writing(box.home.log)
    log.execute(copies, (draft,))
    log.close()
    tracemalloc.start()
    made = archive.write(box.home, str(box.folder / "home.gz"), passphrase, quietly)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert made["events"] == 301
    assert peak < os.path.getsize(box.home.log) / 3


def test_a_backup_that_cannot_be_made_says_why_and_leaves_the_last_one(box):
    box.save("one")
    box.call("drain")
    box.engram("stop")
    box.engram("backup", "--plain", "home.gz")
    last = (box.folder / "home.gz").read_bytes()
    Path(box.home.log).write_bytes(b"")
    for argv, env, cause in (
        ("new.age", {}, "a passphrase is needed"),
        ("new.age", {"ENGRAM_PASSPHRASE": ""}, "empty"),
        ("--plain home.gz", {}, "--force"),
        ("--plain unmounted/home.gz", {}, "no folder"),
        ("--plain --force engram/log.db", {}, "inside the home"),
        ("--plain --force home.gz", {}, "damaged"),
    ):
        assert cause in box.engram("backup", *argv.split(), env=env, code=1).stderr
    assert (box.folder / "home.gz").read_bytes() == last
    assert sorted(os.listdir(box.folder)) == ["engram", "home.gz"]
