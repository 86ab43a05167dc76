"""Traces of recalls."""

from contextlib import closing

from buffer.api.audit import Audit
from buffer.api.reading import Search
from engram.features import offline
from engram.store.traces import Trace, Traces
from tests.sandbox import eventually


def asked(box, **params):
    return [trace["query"] for trace in box.call("audit", **params)["traces"]]


def test_a_trace_says_who_was_shown_what_at_which_trust(box):
    box.start()
    (old,) = box.save({"text": "staging port 5432", "project": "shop"})
    box.search("staging \x1b[2Jport", "--project", "shop", env={"CURSOR_AGENT": "1"})
    box.call("search", query="boil an egg", asker="codex")
    new = box.call("amend", person=True, id=old["id"], text="staging port 5433")
    box.call("show", id=new["id"], asker="codex")
    shown, searched = box.json("audit", "--memory", new["id"][:8])["traces"]
    assert (shown["operation"], shown["hits"][0]["trust"]) == ("show", "confirmed")
    assert (searched["agent"], searched["project"]) == ("cursor", "shop")
    assert searched["hits"] == [
        {"id": old["id"], "trust": "evidence", "state": "replaced", "text": "staging port 5432"}
    ]
    assert asked(box, agent="Codex") == ["", "boil an egg"]
    assert asked(box, until="2020-01-01") == []
    assert "\x1b" not in box.engram("audit").stdout
    assert "\x1b[2J" not in box.at_terminal("engram", "audit").stdout
    assert not any("egg" in str(event) for event in box.events())


def test_traces_pass_the_policy_and_expire(box):
    box.call("search", query="zanzibar password=hunter2hunter2 <private>quokka</private>")
    eventually(lambda: box.files_holding("zanzibar"))
    assert box.files_holding("hunter2") == box.files_holding("quokka") == []
    assert (box.path / "traces.db").stat().st_mode & 0o077 == 0
    box.kill()
    box.configure('[embedding]\nmodel = "none"\n[audit]\nkeep = "0.001s"\n')
    assert asked(box) == []
    eventually(lambda: not box.files_holding("zanzibar"))


def test_no_query_keeps_purged_text(box):
    box.start()
    box.call("search", query="any xylophone before")
    saved, _ = box.save({"text": "xylophone lessons", "why": "ocelot"}, "piano lessons")
    box.call("search", query="xylophone lessons")
    box.call("search", query="piano")
    box.call("purge", id=saved["id"])
    box.call("search", query="Xylophone or ocelot lessons")
    assert asked(box) == ["[…] or […] lessons", "piano", "[purged]", "any […] before"]
    assert box.files_holding("xylophon") == box.files_holding("ocelot") == []
    (trace,) = box.call("audit", memory=saved["id"])["traces"]
    assert trace["hits"][0] == {"id": saved["id"], "trust": "evidence"} | {
        "state": "erased",
        "text": None,
    }


def test_an_expired_trace_leaves_nothing_for_a_later_one_to_inherit(tmp_path):
    old, new = "a" * 32, "b" * 32
    with closing(Traces(str(tmp_path / "traces.db"))) as traces:
        traces.add([Trace(1, "codex", "show", "", None, None, [(old, "evidence")], [old])], str)
        traces.expire(2)
        traces.add([Trace(3, "codex", "show", "", None, None, [(new, "evidence")], [new])], str)
        assert [len(traces.newest(Audit(agent="Codex"), 0, 9, [id_])) for id_ in (old, new)] == [
            0,
            1,
        ]
        assert traces.most_recalled() == {new: 1}


def test_a_damaged_trace_file_stops_nothing(box):
    (box.path / "traces.db").write_bytes(b"not a database" * 500)
    box.call("search", query="first")
    assert asked(box) == ["first"]
    assert "damaged" in (box.path / "daemon.log").read_text()


def test_a_recall_that_no_daemon_answered_is_traced_too(box):
    box.save("staging port 5432")
    box.call("drain")
    box.kill()
    request = Search(query="staging password=hunter2hunter2", asker="codex")
    offline.answer(box.home, request, "no daemon", person=False)
    (trace,) = box.call("audit")["traces"]
    assert (trace["agent"], trace["hits"][0]["text"]) == ("codex", "staging port 5432")
    assert box.files_holding("hunter2") == []


def test_only_a_person_can_glance_without_a_trace(box):
    box.call("search", query="theirs", glance=True)
    box.call("search", query="mine", glance=True, person=True)
    assert asked(box) == ["theirs"]
