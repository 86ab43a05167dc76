import os
import shutil

import pytest

from buffer.errors import Refused
from buffer.project import typed_ref
from engram.features.vault.note import memories_of_note
from engram.store.projects import Projects
from tests.sandbox import WORDS_ONLY, eventually

FURNACE = """---
tags: [house, "#winter"]
aliases: [boiler]
---
# Furnace

## Filter

The filter is a quadrangle, changed each season.

## Service

Call the stovemaker in autumn.
"""


@pytest.fixture
def vault(box):
    folder = box.folder / "My notes"
    (folder / "home").mkdir(parents=True)
    (folder / "home" / "furnace.md").write_text(FURNACE)
    assert box.call("add-vault", path=str(folder))["notes"] == 1
    return folder


def found(box, word, **params):
    return [hit for hit in box.call("search", query=word, **params)["hits"] if word in hit["text"]]


def test_hits_cite_file_and_heading_from_any_project(box, vault):
    shop = box.repository("shop")
    box.emit("the shop has a memory", cwd=shop)
    hit = box.search("quadrangle", "--tag", "winter", cwd=shop)["hits"][0]
    assert (hit["kind"], hit["source"], hit["trust"]) == ("document", "vault", "evidence")
    assert (hit["data"]["file"], hit["data"]["heading"]) == ("home/furnace.md", "Furnace > Filter")
    assert "home/furnace.md > Furnace > Filter" in box.engram("search", "boiler").stdout
    assert box.engram("vault", "list").stdout == f"vault\t{vault}\t1 note\tok\n"
    box.kill()
    assert f"1 note in {vault}" in box.engram("status").stdout


def test_only_what_changed_is_written_and_a_search_sees_it(box, vault):
    note = vault / "home" / "furnace.md"
    before = len(box.events())
    note.write_text(FURNACE.replace("quadrangle", "hexagon"))
    eventually(lambda: found(box, "hexagon"))
    assert not found(box, "quadrangle")
    box.kill()
    note.touch()
    assert box.json("vault", "add", "My notes/")["notes"] == 1
    assert len(box.events()) == before + 1


def test_a_deleted_note_leaves_and_returns_without_what_was_put_away(box, vault):
    note = vault / "home" / "furnace.md"
    (vault / "diary.md").write_text("# One\nalpaca\n# Two\nbadger\n# Three\ncheetah\n")
    box.call("drain")
    box.call("forget", id=found(box, "alpaca")[0]["id"])
    assert str(vault / "diary.md") in str(box.call("purge", id=found(box, "badger")[0]["id"]))
    note.rename(box.folder / "away.md")
    (vault / "diary.md").rename(vault / "home" / "journal.md")
    box.call("drain")
    assert not found(box, "quadrangle")
    assert [hit["data"]["file"] for hit in found(box, "cheetah")] == ["home/journal.md"]

    note.write_text(FURNACE)
    (vault / "diary.md").write_text("# One\ndingo\n")
    box.call("drain")
    counts = [len(found(box, word)) for word in ("quadrangle", "alpaca", "cheetah", "dingo")]
    assert counts == [1, 0, 1, 1]
    box.call("remove-vault", path=str(vault))
    assert box.call("add-vault", path=str(vault))["notes"] == 3
    assert box.files_holding("badger") == []


def test_a_missing_folder_deletes_nothing_but_an_emptied_one_does(box, vault):
    disk = vault.rename(box.folder / "disk")
    for _ in ("no folder", "a bare mount point"):
        status = box.call("drain")
        assert (status["health"], status["vault"]["vaults"][0]["missing"]) == ("degraded", True)
        assert found(box, "quadrangle")
        vault.mkdir(exist_ok=True)
    vault.rmdir()
    disk.rename(vault)
    shutil.rmtree(vault / "home")
    status = box.call("drain")
    assert (status["health"], status["memories"]) == ("ok", 0)


def test_denied_hidden_private_and_secret_text_stays_out(box, vault):
    for name in ("finance/tax.md", ".trash/old.md", "._tax.md", ".env", "tax.txt"):
        (vault / name).parent.mkdir(exist_ok=True)
        box.configure(WORDS_ONLY + '[policy]\ndeny = ["finance"]\n')
        (vault / name).write_text("okapi")
    (vault / "link.md").symlink_to(vault / "finance" / "tax.md")
    (vault / "loop").symlink_to(vault)
    os.mkfifo(vault / "pipe.md")
    (vault / "a.md").write_text("DB_PASSWORD=okapi9911\n<private>\n# Okapi\nokapi</private> lemur")
    status = box.call("drain")
    assert (status["health"], status["vault"]["notes"]) == ("ok", 2)
    assert found(box, "lemur")
    assert box.files_holding("okapi") == []

    box.configure(WORDS_ONLY + '[policy]\ndeny = ["finance", "home"]\n')
    box.call("drain")
    assert not found(box, "quadrangle")


def test_an_unreadable_note_is_named_and_stops_no_other(box, vault):
    note = vault / "home" / "furnace.md"
    note.write_bytes("café".encode("latin-1"))
    (vault / "huge.md").write_text("word " * 1_000_000)
    (vault / os.fsdecode(b"caf\xe9.MD")).write_text("---\ntags: [unclosed\n---\nmarmot")
    problem = box.call("drain")["problems"][0]["problem"]
    assert "furnace.md: it is not UTF-8" in problem
    assert "huge.md: it is over the limit of 4 MiB" in problem
    assert found(box, "marmot")
    assert found(box, "quadrangle")
    note.unlink()
    (vault / "huge.md").unlink()
    assert box.call("drain")["health"] == "ok"


def test_removing_a_vault_leaves_its_files_and_adding_it_brings_it_back(box, vault):
    assert box.json("vault", "remove", vault)["notes"] == 1
    assert not found(box, "quadrangle")
    assert box.json("vault", "list") == {"vaults": [], "mirror": None}
    box.call("add-vault", path=str(vault))
    assert len(found(box, "quadrangle")) == 1

    refusals = {
        vault / "home": "overlaps",
        box.folder / "nowhere": "does not exist",
        vault / "home" / "furnace.md": "not a folder",
        box.folder / ".ssh": "denied",
        box.path: "Engram's home",
    }
    for path, reason in refusals.items():
        with pytest.raises(Refused, match=reason):
            box.call("add-vault", path=str(path))
    assert "is not a vault" in box.engram("vault", "remove", "nowhere", code=1).stderr


def test_a_damaged_list_of_vaults_is_reported_and_search_goes_on(box, vault):
    (box.path / "vaults.json").write_text("{")
    assert "vaults.json is damaged" in str(box.call("drain")["problems"])
    assert found(box, "quadrangle")


def read(text):
    projects = Projects([{"body": {"refs": [typed_ref("shop")]}}])
    return memories_of_note(text, "doc:1", "a.md", "/a.md", projects)


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + FURNACE.replace("\n", "\r\n"),
        FURNACE.replace('tags: [house, "#winter"]', "Tags: house,#winter"),
        FURNACE.replace(' [house, "#winter"]', '\n  - house\n  -\n  - "#winter"'),
    ],
)
def test_a_note_reads_the_same_however_it_was_saved(saved):
    assert read(saved) == read(FURNACE)


@pytest.mark.parametrize(
    ("header", "project"),
    [
        ("project: Shop", "Shop"),
        ('project: "[[Garden shed]]"', None),
        ("project: shop\ndate: 2026-13-45", "shop"),
        ("a: &a [x, x]\nb: [*a, *a]\nproject: shop", "shop"),
        ("promoted_from: [3, {memory: [x]}]\ntags: {a: b}", None),
        ("project: " + "[" * 5000, None),
    ],
    ids=lambda value: str(value)[:20],
)
def test_front_matter_names_a_known_project_and_never_costs_the_text(header, project):
    memory, *_ = read(f"---\n{header}\n---\nthe text")
    assert (memory["text"], memory["project"]) == ("a.md\nthe text", project)


def test_a_notes_properties_are_a_section():
    note = "---\ncreated: 2026-01-02\ntags: [people]\nphone: 555 0199\nkm: 1.5\n---\nCame in May.\n"
    found = memories_of_note(note, "doc:1", "Sparky.md", "/v/Sparky.md", Projects())
    assert [each["text"] for each in found] == [
        "Sparky.md\nCame in May.",
        "Sparky.md > Properties\nphone: 555 0199\nkm: 1.5",
    ]


def test_a_colon_in_a_value_costs_no_property():
    _, properties = read("---\ntitle: Sloe: a guide\nphone: 555 0142\n---\nthe text")
    assert properties["text"].endswith("title: Sloe: a guide\nphone: 555 0142")
