"""A forget reaches what quotes the memory, and a restore brings back just that."""

import pytest

from buffer.events import new_event
from tests.engram.test_authority import confirmed, shown

RULING, CHOSEN = "I overruled codex: it is slow", "Use zebra"


def overruled(box):
    """The id of a decision that the person edited with a reason."""
    (first,) = box.save({"text": "Use walrus", "kind": "decision", "tags": ["db"]}, agent="codex")
    return box.call("amend", id=first["id"], text=CHOSEN, why="it is slow", person=True)["id"]


def derived(box, text, *sources, **writer):
    memories = [box.call("history", id=source)["memory"] for source in sources]
    return box.save({"text": text, "data": {"derived_from": memories}}, **writer)[0]["id"]


def by_id(box, id_):
    return box.call("forget", id=id_, person=True)


def by_filter(box, id_):
    return box.call("forget-matching", tag=["db"], person=True)


def by_accepting(box, id_):
    proposal = box.call("forget", id=id_, asker="codex")["proposal"]
    assert len(shown(box)) == 3
    return box.call("confirm", id=proposal, person=True)


@pytest.mark.parametrize("forget", [by_id, by_filter, by_accepting])
@pytest.mark.parametrize("naming", [{"last": True}, None])
def test_forget_reaches_the_ruling_and_what_came_of_that(box, forget, naming):
    id_ = overruled(box)
    derived(box, "walrus lost", box.call("recent", tag=["ruling"])["hits"][0]["id"])
    assert forget(box, id_)["derived"] == 2
    box.call("reindex")
    assert (shown(box), box.search("walrus zebra", code=None)["hits"]) == ([], [])
    assert box.call("restore", **naming or {"id": id_}, person=True)["derived"] == 2
    assert shown(box) == [RULING, CHOSEN, "walrus lost"]
    assert by_id(box, id_)["derived"] == 2


def test_restore_leaves_what_is_hidden_for_another_reason(box):
    one, two = (each["id"] for each in box.save("one", "two"))
    derived(box, "of both", one, two)
    derived(box, "of one", one)
    box.call("forget", id=derived(box, "unwanted", one))
    assert "with 2 memories derived" in box.engram("forget", one).stdout
    box.call("forget", id=two)
    assert "with 1 memory derived" in box.engram("restore", one).stdout
    assert shown(box) == ["of one", "one"]


def test_an_agent_only_proposes_to_forget_what_is_confirmed(box):
    source = box.save("source")[0]["id"]
    derived(box, "mine", source, agent="user", trust="confirmed")
    assert "1 derived memory" in box.call("forget", id=source, asker="codex")["note"]
    assert (shown(box), ("forget", "mine") in box.waiting()) == (["mine"], True)
    box.call("restore", id=source, asker="codex")
    assert ("forget", "mine") not in box.waiting()
    box.call("forget", id=source, asker="codex")
    assert (by_id(box, source)["derived"], shown(box), box.waiting()) == (1, [], {})


def test_a_rejection_keeps_its_ruling_until_the_memory_is_forgotten(box):
    id_ = box.save("Use walrus", agent="codex")[0]["id"]
    box.call("reject", id=id_, why="it is slow", person=True)
    assert shown(box) == [RULING]
    assert (by_id(box, id_)["derived"], shown(box)) == (1, [])
    box.call("restore", id=id_, person=True)
    assert shown(box) == [RULING]


@pytest.mark.parametrize("moved", ["promoted", "retired"])
def test_what_has_only_moved_takes_nothing_along(box, moved):
    source = box.save("source")[0]["id"]
    derived(box, "note", source)
    body = {"memory": source, "targets": [source], "trust": "evidence", moved: True}
    box.call("import", events=[new_event("forgotten", body)])
    assert shown(box) == ["note"]
    assert (by_id(box, source)["derived"], shown(box)) == (1, [])


def test_a_forget_from_another_home_reaches_what_only_this_one_derived(box, other_box):
    source, other = confirmed(box, "source"), other_box()
    other.call("import", events=box.events(), person=True)
    by_id(other, source)
    derived(box, "mine", source, agent="user", trust="confirmed")
    box.call("import", events=other.events(), asker="codex")
    assert shown(box) == ["mine", "source"]
    box.call("import", events=other.events(), person=True)
    assert shown(box) == []
    other.call("restore", id=source, person=True)
    box.call("import", events=other.events(), person=True)
    assert shown(box) == ["mine", "source"]


def test_what_is_written_anew_or_brought_back_by_itself_stays(box):
    source = confirmed(box, "old", key="k")
    note = derived(box, "kept on purpose", source)
    by_id(box, source)
    box.call("restore", id=note, person=True)
    anew = box.save({"text": "Use walrus", "key": "k"}, agent="codex")[0]["id"]
    box.call("amend", id=anew, text=CHOSEN, why="it is slow", person=True)
    box.call("import", events=[])
    assert shown(box) == [RULING, CHOSEN, "kept on purpose"]
