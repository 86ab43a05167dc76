"""After a purge of a whole project, nothing in the home says that it existed."""

import pytest

from tests.engram.test_authority import confirmed, shown

NAME, REMOTE, FOLDER, TITLE = "quokka-deal", "wombatcorp", "numbat", "Bilby Plan"


def projects(box):
    return {each["name"]: each["memories"] for each in box.call("projects")["projects"]}


def traces_of_it(box):
    return {word: box.files_holding(word) for word in ("quokka", REMOTE, FOLDER, "bilby")}


NOWHERE = {"quokka": [], REMOTE: [], FOLDER: [], "bilby": []}


@pytest.fixture(params=[f"git@example.com:{REMOTE}/{NAME}.git", None])
def repository(box, request):
    path = box.repository(FOLDER, request.param)
    box.run("git", "commit", "-q", "--allow-empty", "-m", "Begin the work", cwd=path)
    box.start()
    box.emit("the price is fixed", "--key", "price", cwd=path)
    box.emit("unrelated", "--project", "shop")
    return path


def test_no_file_keeps_its_name_remote_or_path(box, repository):
    box.engram("scan", "git", cwd=repository)
    box.engram("project", "rename", repository, TITLE)
    box.call("purge", id=box.emit("erased earlier", cwd=repository)["id"])
    box.engram("snapshot", cwd=repository)
    box.search("price", cwd=repository)
    box.search("unrelated", "--project", TITLE, code=None)
    box.search("unrelated", "--project", repository, code=None)
    box.search(f"what of the {TITLE}", code=None)
    box.call("copy-log")
    older = box.events()
    assert "goes too" in box.engram("purge", "--project", TITLE, "--yes").stderr
    assert (traces_of_it(box), projects(box)) == (NOWHERE, {"shop": 1})

    box.search("price", cwd=repository, code=None)
    box.search("price", "--project", TITLE, code=None)
    box.emit_as_person("unrelated too", "--project", "shop")
    box.run("emit", "again", "--key", "price", cwd=repository, code=None)
    box.call("import", events=older, person=True)
    box.call("finish-erasing")
    box.call("audit")
    assert projects(box) == {"shop": 2}
    box.restart()
    assert (traces_of_it(box), projects(box)) == (NOWHERE, {"shop": 2})

    name = box.emit("a new start", cwd=repository)["project"]
    box.call("finish-erasing")
    assert name in (NAME, FOLDER)
    assert projects(box) == {"shop": 2, name: 1}


@pytest.mark.parametrize("order", [1, -1])
def test_exports_in_either_order_leave_no_name(box, other_box, repository, order):
    older = box.events()
    box.call("purge-matching", project=str(repository), person=True)
    other = other_box()
    for events in [older, box.events()][::order]:
        other.call("import", events=events, person=True)
        other.call("finish-erasing")
    assert (traces_of_it(other), projects(other)) == (NOWHERE, {"shop": 1})


def test_a_purge_of_part_leaves_the_project(box):
    box.start()
    box.save({"text": "one", "project": NAME})
    box.call("purge-matching", project=NAME, kind=["note"])
    assert projects(box) == {NAME: 0}
    box.engram("purge", "--project", NAME, code=1)
    box.engram("purge", "--project", NAME, "--yes")
    assert (projects(box), traces_of_it(box)) == ({}, NOWHERE)


def test_a_project_stays_for_as_long_as_confirmed_text_waits(box, other_box):
    box.start()
    confirmed(box, "mine", project=NAME)
    box.call("rename-project", project=NAME, name=TITLE)
    (other := other_box()).call("import", events=box.events(), person=True)
    other.call("purge-matching", project=NAME)
    box.call("import", events=other.events(), asker="codex")
    box.call("finish-erasing")
    assert (shown(box), projects(box)) == (["mine"], {TITLE: 1})
    box.call("confirm", id=box.waiting()["purge", "mine"], person=True)
    assert (projects(box), traces_of_it(box)) == ({}, NOWHERE)
