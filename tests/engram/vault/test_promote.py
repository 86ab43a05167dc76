from pathlib import Path

import pytest
import yaml

from buffer.errors import Forbidden, Refused
from scanners.documents.markdown import split_front_matter
from tests.engram.test_authority import AGENT, RULE, export_of
from tests.sandbox import texts


@pytest.fixture
def vault(box):
    folder = box.folder / "notes"
    folder.mkdir()
    box.call("add-vault", path=str(folder))
    return folder


def remember(box, text, trust="evidence", **fields):
    return box.save({"text": text, **fields}, trust=trust, agent="codex")[0]["id"]


@pytest.mark.parametrize("trust", ["evidence", "confirmed"])
def test_the_note_becomes_the_truth_and_shows_once(box, vault, trust):
    fields = {"kind": "decision", "project": "shop", "tags": ["db"], "why": "it lost writes"}
    memory = remember(box, "We dropped Redis: for good", trust, **fields)
    (vault / "We dropped Redis for good.md").write_text("mine")
    note = Path(box.json("promote", memory[:8])["path"])

    assert note == vault / "We dropped Redis for good 2.md"
    assert (vault / "We dropped Redis for good.md").read_text() == "mine"
    header, body = split_front_matter(note.read_text())
    (source,) = yaml.safe_load(header)["promoted_from"]
    assert (source["id"], source["agent"], source["trust"]) == (memory, "codex", trust)
    assert body == "\nWe dropped Redis: for good\n\n- why: it lost writes\n"
    (hit,) = box.call("search", query="Redis", project="shop", tag="db")["hits"]
    assert (hit["kind"], hit["trust"]) == ("document", "evidence")
    assert box.call("review")["total"] == 0

    note.write_text(note.read_text().replace("lost writes", "cost too much"))
    box.call("reindex")
    (text,) = texts(box.call("search", query="Redis", project="shop"))
    assert "cost too much" in text
    with pytest.raises(Refused, match="promoted or forgotten already"):
        box.call("promote", ids=[memory])
    assert box.call("restore", id=memory, person=True)["status"] == "restored"


def test_purging_a_promoted_memory_reaches_its_section_and_names_the_note(box, vault):
    ids = [remember(box, text) for text in ("Zanzibar is the code name", "Deploys are on Monday")]
    note = Path(box.json("promote", *ids, "--to", "notes/work")["path"])
    assert note.parent == vault / "work"
    assert str(note) in str(box.call("purge", id=ids[0])["beyond_reach"])
    (vault / "copy.md").write_text(note.read_text())
    note.unlink()
    box.call("drain")
    assert len(box.call("search", query="Monday")["hits"]) == 1
    assert box.files_holding("zanzibar") == []


def test_a_refused_promotion_writes_and_hides_nothing(box, vault):
    plain, confirmed = remember(box, "plain words"), remember(box, "my own words", "confirmed")
    with pytest.raises(Forbidden, match="an agent cannot promote"):
        box.call("promote", ids=[plain, confirmed], asker="codex")
    refusals = {
        "no memory has": {"ids": [plain, "abcdef"]},
        "not in a vault": {"to": str(box.folder)},
        "not indexed": {"to": str(vault / ".hidden")},
        "holds a secret": {"title": "DB_PASSWORD=okapi9911"},
        "a letter or a digit": {"title": "../"},
    }
    for reason, params in refusals.items():
        with pytest.raises(Refused, match=reason):
            box.call("promote", **{"ids": [plain]} | params)
    assert (list(vault.iterdir()), box.call("drain")["memories"]) == ([], 2)
    vault.rmdir()
    with pytest.raises(Refused, match="is missing"):
        box.call("promote", last=True)
    box.call("remove-vault", path=str(vault))
    assert "engram vault add" in box.engram("promote", plain, code=1).stderr
    box.engram("promote", code=2)


def test_a_title_stays_a_name_and_namesake_projects_stay_apart(box, vault):
    for owner in ("acme", "hobby"):
        repository = box.repository(f"{owner}/api", f"git@example.com:{owner}/api.git")
        box.emit(f"{owner} rotates logs weekly", cwd=repository)
    promoted = box.call("promote", last=True, title="../../Logs: why?")
    assert promoted["path"] == str(vault / "Logs why.md")
    for owner, kind in (("acme", "note"), ("hobby", "document")):
        hits = box.call("search", query="weekly", project=f"{owner}/api")["hits"]
        assert [hit["kind"] for hit in hits] == [kind]


def test_suggestions_are_what_has_earned_it(box, vault):
    assert "Nothing has earned it" in box.engram("promote", "--suggest").stderr
    recalled = remember(box, "walrus tusks need polish")
    settled = remember(box, "we chose tabs", "confirmed", kind="decision", at="2020-01-01")
    useful, wrong = remember(box, "otters hold hands"), remember(box, "walrus tusks are wings")
    remember(box, "walrus tusks, for a day", ttl="1d")
    remember(box, "walrus tusks are my favourite", kind="preference")
    remember(box, "a new decision", "confirmed", kind="decision")
    for _ in range(3):
        box.call("search", query="walrus tusks")
    box.call("feedback", id=useful, vote="useful")
    box.call("feedback", id=wrong, vote="wrong")
    assert {hit["id"]: hit["reasons"] for hit in box.json("promote", "--suggest")["hits"]} == {
        recalled: ["recalled 3 times"],
        settled: ["confirmed, and over 30 days old"],
        useful: ["marked useful"],
    }
    box.call("promote", ids=[recalled, settled])
    assert box.engram("promote", "--suggest").stdout == (
        f"{useful[:8]}\tnote\t-\tmarked useful\totters hold hands\n"
    )


def promoted_rule(box):
    """The id of the section that stands for a confirmed memory."""
    box.call("promote", ids=[remember(box, RULE, "confirmed")], person=True)
    return box.call("recent")["hits"][0]["id"]


def confirmed_texts(box):
    return texts(box.call("recent", confirmed=True))


@pytest.mark.parametrize(
    "command",
    [
        "engram purge --source vault --yes",
        "engram forget --source vault --yes",
        "engram vault remove {vault}",
        "emit --replaces {section} anything",
    ],
)
def test_confirmed_text_comes_back_when_an_agent_hides_its_note(box, vault, command):
    box.call("promote", ids=[remember(box, "mere evidence")])
    section = promoted_rule(box)
    box.run(*command.format(vault=vault, section=section).split(), env=AGENT)
    box.call("drain")
    assert confirmed_texts(box) == [RULE]
    assert "mere evidence" not in texts(box.call("recent"))


@pytest.mark.parametrize("scratch_person", [False, True])
def test_and_when_the_purge_comes_in_a_file(box, other_box, vault, scratch_person):
    section = promoted_rule(box)
    (scratch := other_box()).call("import", events=box.events(), person=scratch_person)
    scratch.call("purge", id=section)
    box.engram("import", export_of(scratch), env=AGENT)
    assert texts(box.call("recent")) == confirmed_texts(box) == [RULE]


@pytest.mark.parametrize("how", ["forget", "purge", "script's purge", "remove", "delete"])
def test_a_person_or_their_script_may_hide_promoted_text(box, vault, how):
    section = promoted_rule(box)
    if how == "remove":
        box.engram("vault", "remove", vault)
    elif how == "delete":
        next(vault.iterdir()).unlink()
    else:
        box.call(how.split()[-1], id=section, person="script" not in how)
    box.call("drain")
    assert texts(box.call("recent")) == []
