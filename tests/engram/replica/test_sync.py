"""Homes that meet in a real PostgreSQL."""

import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from buffer.errors import Refused
from buffer.events import new_event
from engram.features.sync.address import Address
from engram.features.sync.cursor import Cursor
from engram.features.sync.errors import Rewound
from engram.features.sync.postgres import Replica
from engram.store import log_format
from tests.engram.replica.homes import events, join, memories, replica_text, sync, write
from tests.postgres import PASSWORD, PROGRAMS, sql
from tests.sandbox import WORDS_ONLY, eventually


def keep_local(box, settings):
    box.configure(f"{WORDS_ONLY}[sync]\n{settings}\n")


def note(text):
    event = new_event("observed", {"text": text, "kind": "note", "agent": "a", "source": "s"})
    event["body"] |= {"memory": event["id"], "trust": "evidence"}
    return event


def test_a_new_machine_joins_with_one_command_and_gets_trust_and_history(box, other_box, url):
    first = box.emit_as_person("the port is 5432", "--project", "shop")["id"]
    second = box.emit_as_person("the port is 5433 → 東京", "--replaces", first)["id"]
    assert box.json("sync", "setup", url)["replica"] == url.replace(f":{PASSWORD}", "")
    laptop = other_box()
    assert "3 pulled" in laptop.engram("sync", "setup", "-", stdin=f"{url}\r\n").stdout

    [hit] = laptop.search("port")["hits"]
    assert (hit["id"], hit["trust"], hit["project"]) == (second, "confirmed", "shop")
    assert laptop.call("history", id=second) == box.call("history", id=second)
    again = laptop.json("sync")
    assert (again["pushed"], again["pulled"], again["started_over"]) == (0, 0, False)

    assert laptop.json("sync", "off") == {"status": "stopped"}
    assert not laptop.files_holding(PASSWORD)
    assert "no replica is set up" in laptop.engram("sync", code=1).stderr


def test_concurrent_replacements_are_both_kept_and_sent_to_review(box, other_box, url):
    laptop = other_box()
    old = write(box, "deploy on Friday")
    join(url, box)
    join(url, laptop)
    laptop.call("stop-sync")
    rivals = {write(box, "deploy on Monday", replaces=old)}
    rivals.add(write(laptop, "deploy on Tuesday", replaces=old))
    join(url, laptop)
    sync(box, laptop)
    for home in (box, laptop):
        assert memories(home) == ["deploy on Monday", "deploy on Tuesday"]
        queue = json.dumps(home.call("review"))
        assert "conflict" in queue
        assert all(rival in queue for rival in rivals)


def test_offline_is_normal_and_the_scheduler_resumes(box, server, url):
    join(url, box)
    server.stop()
    assert box.emit("written on a train")["status"] in ("stored", "buffered")
    assert "cannot be reached" in box.engram("sync", code=1).stderr
    box.kill()
    status = box.json("status")
    assert status["health"] == "ok"
    assert (status["sync"]["state"], status["sync"]["pending"]) == ("offline", 1)
    assert "offline, 1 event behind" in box.engram("status").stdout

    server.start()
    box.start()
    eventually(lambda: box.call("status")["sync"]["state"] == "ok")
    assert "on a train" in replica_text(url)
    assert box.call("status")["sync"]["pending"] == 0


def test_a_replica_that_was_restored_or_wiped_is_filled_again(box, other_box, url):
    laptop = other_box()
    write(box, "before the dump")
    join(url, box, laptop)
    dump = subprocess.check_output([PROGRAMS / "pg_dump", "--clean", url])
    write(box, "after the dump")
    sync(box)
    box.kill()
    subprocess.run([PROGRAMS / "psql", "-q", url], input=dump, check=True, capture_output=True)
    laptop.save("takes the same row", "and one more")
    sync(laptop)
    sync(box, laptop)
    assert len(memories(box)) == 4
    assert events(box) == events(laptop)

    sql(url, "DROP TABLE engram_events")
    sync(laptop)
    assert sql(url, "SELECT count(*) FROM engram_events") == [(4,)]


def test_a_cursor_is_not_fooled_by_the_same_event_on_the_same_row(url):
    with closing(Replica(Address(url))) as replica:
        replica.open()
        last = note("last")
        _, cursor = replica.push(Cursor(), [note("first"), last], [])
        sql(url, "TRUNCATE engram_events")
        replica.push(Cursor(), [note("another first"), last], [])
        for step in (replica.pull, lambda cursor: replica.push(cursor, [note("new")], [])):
            with pytest.raises(Rewound):
                step(cursor)


def test_a_reader_skips_nothing_while_many_homes_commit(url):
    def push_many(_):
        with closing(Replica(Address(url))) as replica:
            replica.open()
            for _ in range(25):
                replica.push(Cursor(), [note("a"), note("b")], [])

    seen = []
    with closing(Replica(Address(url))) as reader, ThreadPoolExecutor() as pool:
        pushers = [pool.submit(push_many, n) for n in range(4)]
        reader.open()
        while True:
            finished = all(pusher.done() for pusher in pushers)
            seen += [seq for seq, _, _ in reader.pull(Cursor(pulled=max(seen, default=0)))]
            if finished:
                break
    assert [pusher.exception() for pusher in pushers] == [None] * 4
    assert seen == list(range(1, 201))


def test_pages_are_bounded_by_size(box, url):
    with closing(Replica(Address(url))) as replica:
        replica.open()
        replica.push(Cursor(), [note("word " * 50_000) for _ in range(20)], [])
        assert 1 < len(replica.pull(Cursor())) < 20
    join(url, box)
    with closing(log_format.open_for_reading(box.home.log)) as log:
        sizes = [len(page) for page in log_format.pages(log)]
    assert (len(sizes), sum(sizes)) == (2, 20)


def test_a_copied_or_rolled_back_home_does_not_collide_with_its_original(box, other_box, url):
    write(box, "common")
    join(url, box)
    box.engram("stop")
    twin, old = other_box(), other_box()
    for copy in (twin, old):
        shutil.copytree(box.path, copy.path, dirs_exist_ok=True)
    write(box, "at the desk")
    write(twin, "on the twin")
    sync(box, twin, box)
    write(old, "on the old copy")
    sync(old, box, twin)
    assert len(memories(box)) == 4
    assert events(box) == events(twin) == events(old)


def test_trust_converges_when_a_demoted_copy_reaches_the_replica_first(box, other_box, url):
    box.emit_as_person("never deploy on Friday")
    restored = other_box()
    restored.call("import", events=box.events())
    for home in (restored, box, restored):
        join(url, home)
    assert [hit["trust"] for hit in restored.call("recent")["hits"]] == ["confirmed"]


def test_a_purge_reaches_the_replica_and_every_home_in_either_order(box, other_box, url):
    laptop = other_box()
    secret = write(box, "the zanzibar plan", key="plan")
    write(box, "the rest")
    join(url, box)
    join(url, laptop)
    laptop.call("copy-log")
    laptop.call("stop-sync")
    write(laptop, "the zanzibar plan, revised", key="plan")

    sql(url, "ANALYZE engram_events")
    assert "other home" in str(box.call("purge", id=secret)["beyond_reach"])
    eventually(lambda: "zanzibar" not in replica_text(url))  # with no `sync` asked for
    assert not sql(url, "SELECT 1 FROM pg_stats AS s WHERE s::text ~ 'zanzibar'")
    with closing(Replica(Address(url))) as unaware:  # it has pulled just before the purge came
        unaware.open()
        assert unaware.push(Cursor(), list(events(laptop).values()), [])[0] == 1
    assert "zanzibar" not in replica_text(url)

    join(url, laptop)
    sync(box)
    assert not laptop.files_holding("zanzibar") + box.files_holding("zanzibar")
    assert events(box) == events(laptop)
    with pytest.raises(Refused, match="purged"):
        laptop.call("observations", text="again", key="plan")


def test_a_redaction_reaches_the_replica_and_every_home_with_its_copies(box, other_box, url):
    laptop = other_box()
    write(box, "the gate opens to quokka-marmalade on weekdays")
    join(url, box)
    join(url, laptop)
    laptop.call("copy-log")
    box.call("redact", secret="quokka-marmalade")
    sync(box)
    with closing(Replica(Address(url))) as unaware:
        unaware.open()
        unaware.push(Cursor(), [note("say quokka-marmalade twice")], [])
    assert "quokka" not in replica_text(url)
    assert "on weekdays" in replica_text(url)
    sync(laptop)
    assert len(memories(laptop)) == 2
    assert not laptop.files_holding("quokka")


def test_what_is_kept_local_leaves_no_trace_even_once_purged(box, url):
    box.start()
    kept_back = [
        write(box, "make deploy", kind="command"),
        write(box, "make clean", kind="command"),
        write(box, "a client's plan", project="Hushed"),
        write(box, "a client's budget", project="Hushed"),
    ]
    for forgotten, purged in (kept_back[:2], kept_back[2:]):
        box.call("forget", id=forgotten)
        box.call("purge", id=purged)
    box.call("rename-project", project="hushed", name="Second")
    box.call("rename-project", project="second", name="Third")
    shared_then_purged = write(box, "short-lived")
    box.call("purge", id=shared_then_purged)
    write(box, "for everyone", project="open")
    keep_local(box, 'local_projects = ["SECOND", "typo"]')

    [notice] = box.call("setup-sync", url=url)["notices"]
    assert "'typo'" in notice
    sent = replica_text(url).lower()
    assert not [sign for sign in (*kept_back, "hushed", "second", "third") if sign in sent]
    assert "for everyone" in sent
    assert sent.count('"purged"') == 2  # and the command's bar, which names no memory
    assert box.call("status")["sync"]["pending"] == 0

    keep_local(box, "local_kinds = []")
    sync(box)
    assert sql(url, "SELECT count(*) FROM engram_events") == [(len(events(box)),)]


def test_a_project_that_is_kept_local_later_blocks_nothing_and_is_still_purged(box, other_box, url):
    laptop = other_box()
    shared = write(box, "the zanzibar plan", project="client")
    join(url, box)
    join(url, laptop)
    laptop.call("stop-sync")
    keep_local(box, 'local_projects = ["client"]')
    write(box, "the hushed revision", replaces=shared)
    write(box, "the rest")
    sync(box)
    assert "hushed" not in replica_text(url)
    assert "the rest" in replica_text(url)
    box.call("purge", id=shared)
    sync(box)
    assert "zanzibar" not in replica_text(url)

    sql(url, "TRUNCATE engram_events")
    sync(box)
    join(url, laptop)  # it never heard of the purge, and fills the replica with what it has
    sync(box, laptop)
    assert "zanzibar" not in replica_text(url)
    assert not laptop.files_holding("zanzibar")


def test_a_local_project_stays_local_when_its_name_is_redacted(box, url):
    box.start()
    write(box, "a client's plan", project="acme-quokka")
    box.call("purge", id=write(box, "a client's budget", project="acme-quokka"))
    box.call("copy-log")
    box.call("redact", secret="quokka")
    assert not box.files_holding("quokka")
    keep_local(box, 'local_projects = ["acme-quokka"]')
    join(url, box)
    assert [json.loads(line)["type"] for line in replica_text(url).splitlines()] == ["redaction"]


def test_a_misspelt_setting_sends_nothing(box, url):
    join(url, box)
    for settings in ('local_project = ["client"]', 'local_kinds = ["comand"]', "local_kinds = 1"):
        keep_local(box, settings)
        write(box, "hushed", project="client")
        with pytest.raises(Refused, match=r"config\.toml"):
            sync(box)
    assert replica_text(url) == ""
    assert box.call("status")["health"] == "degraded"


def test_the_password_stays_in_one_private_file(box, server, url):
    bare = url.replace(f":{PASSWORD}", "")
    wrong = [
        (url.replace(PASSWORD, "Wr0ng-quince"), "password authentication failed"),
        (url.replace(PASSWORD, "quince@quince"), "%40"),
        (url.replace(PASSWORD, "quince/quince"), "%2F"),
        (f"postgresql://127.0.0.1?port={server.port}&password=quince@quince", "%40"),
        (url.replace(PASSWORD, "quince%zz"), "percent-encode"),
        (url.replace("postgresql", "mysql"), "must look like"),
        (f"{url}?colour=blue", "check its options"),
        (server.url("absent"), "does not exist"),
        (server.new_database("ENCODING LATIN1 TEMPLATE template0"), "UTF8"),
        (bare, "no password"),
    ]
    for typed, cause in wrong:
        said = box.engram("sync", "setup", typed, code=1).stderr
        assert cause in said
        assert "quince" not in said
    assert "an agent" in box.engram("sync", "setup", url, env={"CLAUDECODE": "1"}, code=1).stderr
    assert not box.files_holding("quince")

    box.engram("sync", "setup", bare, env={"PGPASSWORD": PASSWORD})
    asked = box.at_terminal(
        "engram", "sync", "setup", bare, keys=[("Password for", f"{PASSWORD}\n")]
    )
    assert asked.returncode == 0
    server.stop()
    said = [box.engram(*argv.split(), code=None) for argv in ("sync", "status --json", "doctor")]
    assert "quince" not in asked.stdout + "".join(each.stdout + each.stderr for each in said)
    assert box.files_holding("quince") == ["sync.json"]
    assert (box.path / "sync.json").stat().st_mode & 0o777 == 0o600


def test_rows_are_not_taken_on_trust(box, url):
    token = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
    mangled = [note("one"), note("two"), note(f"the token is {token}")]
    mangled[1]["body"]["kind"] = "nonsense"
    with closing(Replica(Address(url))) as replica:
        replica.open()
        replica.push(Cursor(), mangled, [])
        sql(url, "UPDATE engram_events SET event = 'not JSON' WHERE seq = 1")
        join(url, box)
        assert len(memories(box)) == 1
        assert not box.files_holding(token)
        assert "2 rows of the replica" in box.call("status")["problems"][0]["problem"]
        replica.push(Cursor(), [note("from a later release") | {"v": 2}], [])
    for _ in range(2):
        with pytest.raises(Refused, match="upgrade Engram"):
            sync(box)


def test_writes_and_a_stop_do_not_wait_for_a_replica_that_hangs(box, url):
    join(url, box)
    write(box, "waiting")
    with psycopg.connect(url) as holder:
        holder.execute("LOCK TABLE engram_events")
        process = subprocess.Popen(["engram", "sync"], stderr=subprocess.PIPE)
        eventually(lambda: sql(url, "SELECT 1 FROM pg_locks WHERE NOT granted"))
        assert box.call("observations", text="meanwhile")["status"] == "stored"
        box.engram("stop")
        assert not os.path.exists(box.home.socket)  # it left by itself, and was not killed
        process.communicate()
        assert process.returncode == 1
    sync(box)
    assert "meanwhile" in replica_text(url)


def test_repair_fills_its_gaps_from_the_replica(box, url):
    box.save("one", "two")
    join(url, box)
    box.call("copy-log")
    box.engram("stop")
    copies = {path: path.read_bytes() for path in (box.path / "copies").iterdir()}
    write(box, "three")
    sync(box)
    box.engram("stop")
    for path, content in copies.items():
        path.write_bytes(content)
    Path(box.home.log).write_bytes(bytes(os.path.getsize(box.home.log)))
    Path(box.home.index).unlink()
    outcome = box.json("doctor", "--repair")["repair"]
    assert outcome["sources"] == {"copies": 2, "file": 0, "index": 0, "replica": 1}
    assert memories(box) == ["one", "three", "two"]
