"""What one home's agents, scripts and clock may do to the others."""

import pytest

from buffer.events import new_event
from tests.engram.replica.homes import events, join, memories, replica_text, sync, write
from tests.sandbox import eventually


@pytest.mark.parametrize("purge_travels_first", [False, True])
@pytest.mark.parametrize("act", ["amend", "confirm"])
def test_an_agents_purge_spares_what_the_person_confirmed_meanwhile(
    box, other_box, url, act, purge_travels_first
):
    join(url, box, other := other_box())
    note = write(other, "the port is 5432")
    sync(other, box)
    other.call("stop-sync")
    box.call("stop-sync")
    box.call(act, id=note, person=True, text="the port is 6543" if act == "amend" else None)
    other.call("purge", id=note, asker="codex")
    for home in (other, box) if purge_travels_first else (box, other):
        join(url, home)
    sync(box, other, box)
    (text,) = memories(box)
    assert text == {"amend": "the port is 6543", "confirm": "the port is 5432"}[act]
    for home in (box, other):
        assert list(home.waiting()) == [("purge", text)]

    box.call("reject", id=box.waiting()["purge", text], person=True)
    sync(box, other)
    join(url, third := other_box())
    for home in (box, other, third):
        assert (memories(home), home.waiting()) == ([text], {})


def test_a_scripts_erasures_hold_at_home_and_on_the_replica_and_wait_elsewhere(box, other_box, url):
    join(url, box, other := other_box())
    mine = box.save("old quokka", "code zebra-4417", agent="user", trust="confirmed")
    sync(box, other)
    box.call("purge", id=mine[0]["id"])
    box.call("redact", secret="zebra-4417")
    sync(box, other)
    assert "quokka" not in replica_text(url)
    assert "zebra" not in replica_text(url)
    assert set(other.waiting()) == {("purge", "old quokka"), ("redact", "code zebra-4417")}

    for proposal in other.waiting().values():
        other.call("confirm", id=proposal, person=True)
    sync(other, box, other)
    assert other.files_holding("quokka") == other.files_holding("zebra") == []
    assert (events(box), box.waiting()) == (events(other), {})


def test_the_replica_and_each_home_expire_by_their_own_clocks(box, other_box, url):
    join(url, box, other := other_box())
    lasting = write(box, "lasting quokka", ttl="30d")
    sync(box, other)
    box.call("import", events=[new_event("purged", {"memory": lasting, "targets": [lasting]})])
    write(box, "passing wombat", ttl="2s")
    sync(box, other)
    eventually(lambda: box.call("drain") and sync(box) and "wombat" not in replica_text(url))
    sync(other)
    other.call("drain")
    assert (memories(other), other.files_holding("wombat")) == (["lasting quokka"], [])
    assert "quokka" in replica_text(url)


@pytest.mark.parametrize("erasure", ["purge", "redact"])
def test_an_imported_erasure_has_no_rights_on_the_replica(box, other_box, url, erasure):
    (mine,) = box.save("code zebra-4417", agent="user", trust="confirmed")
    join(url, box)
    (scratch := other_box()).call("import", events=box.events())
    scratch.call(
        erasure, **({"id": mine["id"]} if erasure == "purge" else {"secret": "zebra-4417"})
    )
    box.call("import", events=scratch.events())
    sync(box)
    assert "zebra-4417" in replica_text(url)
