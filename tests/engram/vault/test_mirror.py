import shutil

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from buffer.errors import Refused
from engram.features.vault import mirror_file
from engram.store.lineage import fold
from engram.store.projects import Projects
from tests.sandbox import eventually, texts

PORT = "Staging listens on 5432"


@pytest.fixture
def mirror(box):
    folder = box.folder / "notes" / "Engram"
    box.call("start-mirror", path=str(folder))
    return folder


def remember(box, text, trust="evidence", **fields):
    id_ = box.save({"text": text, **fields}, trust=trust)[0]["id"]
    box.call("drain")
    return id_


def contents(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*.md")}


def file_of(folder, text):
    (name,) = [name for name, content in contents(folder).items() if text in content]
    return folder / name


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def proposals(box):
    return [item["memory"] for item in box.call("review")["items"] if item["reason"] == "replace"]


def test_each_deliberate_memory_is_a_file_that_follows_its_state(box):
    confirmed = remember(box, PORT, "confirmed", project="Shop/..", kind="fact", why="history")
    evidence = remember(box, "Deploys are on Monday")
    remember(box, "ls -la", kind="command")
    assert box.json("vault", "mirror", "m")["files"] == 2
    folder = box.folder / "m"
    port = f"Confirmed/shop/staging-listens-on-5432-{confirmed[:12]}.md"
    monday = f"no-project/deploys-are-on-monday-{evidence[:12]}.md"
    assert contents(folder).keys() == {port, f"Proposed/{monday}"}
    assert contents(folder)[port].endswith(f"data:\n  why: history\n---\n\n{PORT}\n")

    box.call("forget", id=evidence)
    box.save({"text": "Staging listens on 5433", "replaces": confirmed}, trust="confirmed")
    eventually(
        lambda: (folder / "Archive" / monday).exists() and "5433" in (folder / port).read_text()
    )
    box.call("rename-project", project="Shop/..", name="store")
    box.call("drain")
    assert contents(folder).keys() == {port.replace("shop", "store"), f"Archive/{monday}"}

    stamps = [path.stat().st_mtime_ns for path in sorted(folder.rglob("*.md"))]
    box.kill()
    assert f"2 files in {folder}" in box.engram("status").stdout
    box.call("drain")
    assert [path.stat().st_mtime_ns for path in sorted(folder.rglob("*.md"))] == stamps
    assert "purge no longer reaches" in box.engram("vault", "mirror", "--off").stderr
    remember(box, "after it was turned off")
    assert len(contents(folder)) == 2


@pytest.mark.parametrize("trust", ["confirmed", "evidence"])
def test_an_edit_only_proposes_whatever_it_claims(box, mirror, trust):
    remember(box, PORT, trust, tags=["db"])
    path = file_of(mirror, PORT)
    box.kill()
    edit(path, "5432", "6543")
    edit(path, f"trust: {trust}", "trust: confirmed\nowner: ops")
    box.call("drain", person=True)

    (proposal,) = proposals(box)
    assert (proposal["text"], proposal["trust"]) == ("Staging listens on 6543", "evidence")
    assert (proposal["tags"], proposal["data"]) == (["db"], {"owner": "ops"})
    assert texts(box.call("search", query="staging")) == [PORT]
    assert file_of(mirror, PORT) == path
    assert file_of(mirror, "on 6543").is_relative_to(mirror / "Proposed")
    box.call("confirm", id=proposal["id"], person=True)
    box.call("drain")
    assert list(mirror.rglob("*.md")) == [file_of(mirror / "Confirmed", "on 6543")]


def test_a_file_being_typed_in_is_left_alone_and_makes_one_proposal(box, mirror):
    remember(box, PORT, "confirmed")
    path = file_of(mirror, PORT)
    for old, new in (("5432", "5432, or"), (", or", ", or on 6543")):
        edit(path, f"{old}\n", f"{new}\n")
        eventually(lambda new=new: any(each["text"].endswith(new) for each in proposals(box)))
        assert path.read_text().endswith(f"{new}\n")
    (proposal,) = proposals(box)
    box.call("reject", id=proposal["id"], person=True)
    box.call("drain")
    assert path.read_text().endswith(f"{PORT}\n")
    assert file_of(mirror / "Archive", "or on 6543")


def test_an_edit_is_kept_whatever_became_of_the_file_or_the_memory(box, mirror):
    ids = [remember(box, text) for text in ("alpaca", "badger", "cheetah", "dingo")]
    box.call("forget", id=ids[2])
    box.call("drain")
    box.kill()
    file_of(mirror, "alpaca").write_text("alpaca, with no front matter")
    edit(file_of(mirror, "badger"), "kind: note", "kind: [badger, with broken YAML")
    edit(file_of(mirror, "cheetah"), "cheetah", "cheetah, from the archive")
    edit(file_of(mirror, "dingo"), "dingo", "dingo, in the file")
    box.save({"text": "dingo, in the log", "replaces": ids[3]})
    box.call("drain")
    proposed = "\n".join(each["text"] for each in proposals(box))
    for words in ("no front matter", "broken YAML", "from the archive", "in the file"):
        assert words in proposed
    assert sorted(texts(box.call("recent"))) == ["alpaca", "badger", "dingo, in the log"]


def test_moving_deleting_and_checking_out_change_no_memory(box, mirror):
    first = remember(box, PORT)
    remember(box, "Deploys are on Monday")
    remember(box, "Lunch is at noon")
    (mirror / "README.md").write_text("mine")
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "one"]):
        box.run("git", *command, cwd=mirror)
    remember(box, "Staging listens on 5433", replaces=first)
    before, events = contents(mirror), box.events()

    box.run("git", "checkout", "-q", ".", cwd=mirror)
    (mirror / "Confirmed").mkdir()
    file_of(mirror, "Monday").rename(mirror / "Confirmed" / "moved.md")
    lunch = file_of(mirror, "noon")
    lunch.write_bytes(b"\xef\xbb\xbf" + lunch.read_bytes().replace(b"\n", b"\r\n"))
    box.call("drain")
    assert contents(mirror) == before
    shutil.rmtree(mirror / "Proposed")
    box.call("drain")
    assert (contents(mirror), box.events()) == (before, events)


def test_an_edit_that_cannot_be_stored_whole_stays_in_its_file(box, mirror):
    remember(box, "alpaca")
    remember(box, "badger")
    alpaca, badger = file_of(mirror, "alpaca"), file_of(mirror, "badger")
    edit(alpaca, "alpaca", "alpaca DB_PASSWORD=okapi9911")
    badger.write_bytes(badger.read_bytes() + b"caf\xe9")
    box.call("drain")
    box.kill()
    problem = box.call("drain")["problems"][0]["problem"]
    assert "what the policy masks" in problem
    assert "not UTF-8" in problem
    assert "okapi9911" in alpaca.read_text()
    assert badger.read_bytes().endswith(b"caf\xe9")
    assert (len(proposals(box)), box.files_holding("okapi")) == (1, [])
    alpaca.unlink()
    badger.unlink()
    assert box.call("drain")["health"] == "ok"


def test_purge_removes_every_file_of_a_memory_even_one_brought_back(box, mirror):
    memory = remember(box, "Zanzibar is the code name", "confirmed")
    path = file_of(mirror, "Zanzibar")
    original = path.read_text()
    edit(path, "code", "secret")
    box.call("drain")
    (mirror / "copy.md").write_text(original + "and an edit")
    (path.parent / f".{path.name}.0123abcd.partial").write_text(original)
    box.call("purge", id=memory, person=True)
    assert [each for each in mirror.rglob("*") if each.is_file()] == []
    (mirror / "restored.md").write_text(original)
    box.call("drain")
    assert (contents(mirror), box.files_holding("zanzibar")) == ({}, [])


def test_redaction_rewrites_the_file_its_name_and_a_waiting_edit(box, mirror):
    remember(box, "Door zanzibar77 opens the shed")
    edit(file_of(mirror, "shed"), "shed", "barn")
    box.engram("redact", "--yes", stdin="zanzibar77")
    assert "zanzibar77" not in str(contents(mirror))
    assert file_of(mirror, "opens the shed") != file_of(mirror, "opens the barn")
    assert box.files_holding("zanzibar77") == []


def test_an_expired_memory_loses_its_file(box, mirror):
    remember(box, "for a day", ttl="1d")
    remember(box, "for a moment", ttl="1s")
    eventually(lambda: len(list(mirror.rglob("*.md"))) == 1)
    assert file_of(mirror, "for a day")


def test_a_missing_mirror_is_reported_and_catches_up_when_it_returns(box, mirror):
    memory = remember(box, "Zanzibar is the code name")
    disk = mirror.rename(box.folder / "disk")
    box.call("purge", id=memory)
    remember(box, PORT)
    assert "is missing" in box.call("status")["problems"][0]["problem"]
    disk.rename(mirror)
    assert box.call("drain")["health"] == "ok"
    assert list(mirror.rglob("*.md")) == [file_of(mirror, PORT)]


def test_a_mirror_inside_a_vault_is_not_indexed(box, mirror):
    remember(box, PORT)
    shutil.copy(file_of(mirror, PORT), mirror.parent / "moved out.md")
    assert box.call("add-vault", path=str(mirror.parent))["notes"] == 0
    with pytest.raises(Refused, match="turn it off first"):
        box.call("start-mirror", path=str(box.folder / "other"))
    box.call("stop-mirror")
    assert box.call("drain")["memories"] == 1
    with pytest.raises(Refused, match="holds the vault"):
        box.call("start-mirror", path=str(mirror.parent))


TEXT = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"))
TRICKY = TEXT | st.sampled_from(["---\na: b\n---", "a\n---\nb", "2026-01-01", "no", "1e3", "\x85"])
VALUES = TRICKY | st.integers(-(2**63), 2**63 - 1) | st.floats(-1e30, 1e30) | st.lists(TRICKY)


@settings(deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(TRICKY, st.lists(TRICKY, max_size=2), st.dictionaries(TRICKY, VALUES, max_size=2))
def test_no_memory_makes_a_file_that_reads_as_edited(text, tags, data):
    body = {"memory": "a" * 32, "text": f"{text}.", "kind": "note", "tags": tags, "data": data}
    event = {"id": "b" * 32, "type": "observed", "time": "2026-05-08T13:56:00.000000Z"}
    lineage = fold([event | {"body": body | {"agent": "codex", "source": "mcp"}}])
    ((path, content),) = mirror_file.files_of(
        lineage, [*lineage.versions.values()], Projects()
    ).items()
    assert path.count("/") == 2
    assert mirror_file.marked_memory(content) == "a" * 32
    assert mirror_file.edit_in(content) is None
    assert mirror_file.edit_in(content + b"more").fields["text"].endswith("more")
