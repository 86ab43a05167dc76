"""Only a person's purge or redaction touches confirmed text, by whichever door it comes."""

import json

import pytest

from buffer.errors import Refused
from tests.sandbox import eventually, texts

AGENT = {"CODEX_THREAD_ID": "t"}
RULE = "Do not push to main"
SHARED_TERMINALS = [
    {"TERM_PROGRAM": "kiro"},
    {"VSCODE_GIT_ASKPASS_NODE": "/opt/Windsurf/windsurf"},
    {"CLAUDECODE": "1"},
]


def shown(box):
    return sorted(texts(box.call("recent", all_projects=True, limit=100)))


def confirmed(box, text, **fields):
    return box.save({"text": text, **fields}, agent="user", trust="confirmed")[0]["id"]


def export_of(box):
    path = box.folder / "export.jsonl"
    path.write_text("".join(f"{json.dumps(event)}\n" for event in box.events()))
    return path


@pytest.fixture
def scratch(box, other_box):
    """Another home, with what `box` has confirmed."""
    confirmed(box, RULE, key="rule")
    home = other_box()
    home.call("import", events=box.events(), person=True)
    return home


@pytest.mark.parametrize("erased_by_person", [False, True])
@pytest.mark.parametrize("importer", [AGENT, {}])
def test_an_imported_purge_waits_for_the_person(box, scratch, erased_by_person, importer):
    scratch.call("purge", last=True, person=erased_by_person)
    done = box.engram("import", export_of(scratch), env=importer)
    assert "waits in `engram review`" in done.stderr
    box.call("reindex")
    assert shown(box) == [RULE]
    assert box.files_holding(RULE)

    accepted = box.call("confirm", id=box.waiting()["purge", RULE], person=True)
    assert (accepted["status"], shown(box), box.waiting()) == ("purged", [], {})
    assert box.files_holding(RULE) == []


def test_a_purge_that_is_turned_down_leaves_the_key_in_use(box, scratch):
    scratch.call("purge", last=True)
    box.engram("import", export_of(scratch), env=AGENT)
    assert box.call("reject", id=box.waiting()["purge", RULE], person=True)["status"] == "kept"
    assert (shown(box), box.waiting()) == ([RULE], {})

    scratch.call("import", events=box.events(), person=True)
    assert shown(scratch) == [RULE]
    box.engram("stop")
    assert box.emit("Push anywhere", "--key", "rule", env=AGENT)["status"] == "buffered"
    assert list(box.waiting()) == [("replace", "Push anywhere")]


def test_a_person_who_calls_the_file_their_own_gives_its_erasures_effect(box, scratch):
    confirmed(box, "the door code is zebra-4417")
    scratch.call("purge", last=True, person=True)
    scratch.call("redact", secret="zebra-4417", person=True)
    for person in (False, True):
        box.call("import", events=scratch.events(), person=person)
        box.call("finish-erasing")
        assert bool(box.files_holding("zebra-4417")) == bool(box.files_holding(RULE)) != person
    assert box.waiting() == {}


def test_an_agents_imported_redaction_masks_nothing(box, scratch):
    scratch.call("redact", secret="Do not")
    box.save("Do not use tabs")
    assert "waits in" in box.engram("import", export_of(scratch), env=AGENT).stderr
    box.save("Do not shout")
    box.engram("stop")
    box.emit("Do not spool")
    later = ["Do not shout", "Do not spool", "Do not use tabs"]
    assert shown(box) == [RULE, *later]

    box.call("reject", id=box.waiting()["redact", RULE], person=True)
    confirmed(box, "Do not ask again")
    assert {reason for reason, _ in box.waiting()} == {"new"}


def test_review_shows_the_text_that_a_redaction_would_mask(box, other_box):
    old = confirmed(box, "the code is zebra-4417", key="code")
    confirmed(box, "the code is in the safe", key="code")
    confirmed(box, "the alarm", data={"pin": "it is zebra-4417"})
    (elsewhere := other_box()).call("redact", secret="zebra-4417")
    box.engram("import", export_of(elsewhere))
    items = {item["memory"]["text"]: item for item in box.call("review")["items"]}
    assert items.keys() == {"the code is zebra-4417", "the alarm"}
    for item in items.values():
        assert {"change": "removed", "text": "zebra-4417"} in item["diff"]
    past = items["the code is zebra-4417"]
    assert (past["memory"]["id"], past["memory"]["state"]) == (old, "replaced")
    with pytest.raises(Refused, match="not in the current version"):
        box.call("amend", id=past["id"], text="the code is gone", person=True)
    box.call("confirm", id=past["id"], person=True)
    assert shown(box) == ["the alarm", "the code is in the safe"]
    assert box.files_holding("zebra-4417") == []


def test_another_homes_redaction_masks_evidence_and_asks_about_the_rest(box, other_box):
    confirmed(box, "mine has zebra-4417")
    (ratified,) = box.save("ratified has zebra-4417")
    box.call("confirm", id=ratified["id"], person=True)
    box.save("evidence has zebra-4417")
    box.call("copy-log")
    (elsewhere := other_box()).call("redact", secret="zebra-4417")
    box.engram("import", export_of(elsewhere))
    confirmed(box, "later has zebra-4417")
    spared = ["later has zebra-4417", "mine has zebra-4417", "ratified has zebra-4417"]
    assert shown(box) == ["evidence has [secret:redacted]", *spared]
    assert [name for name in box.files_holding("ratified has zebra") if name.startswith("log-")]
    assert sorted(text for reason, text in box.waiting() if reason == "redact") == spared

    walk = box.at_terminal("engram", "review", keys=[("mask it", "c"), ("[q]uit", "q")])
    assert "[-zebra-4417-]" in walk.stdout
    assert {reason for reason, _ in box.waiting()} == {"new"}
    assert box.files_holding("zebra-4417") == []


@pytest.mark.parametrize("sign", [AGENT, *SHARED_TERMINALS])
def test_whoever_may_be_an_agent_cannot_erase_or_merge(box, sign):
    id_ = confirmed(box, RULE, project="shop")
    box.save({"text": "other", "project": "blog"})
    for argv in (["purge", id_, "--yes"], ["purge", "--project", "shop", "--yes"]):
        assert "engram review" in box.at_terminal("engram", *argv, env=sign).stdout
    assert box.at_terminal("engram", "project", "merge", "shop", "blog", env=sign).returncode
    box.engram("redact", "--yes", stdin="Do not", env=sign, code=1)
    assert shown(box) == [RULE, "other"]
    assert len(box.call("projects")["projects"]) == 2
    assert [each for each in box.waiting() if each[0] != "new"] == [("purge", RULE)]


def test_an_agent_cannot_merge_projects_through_a_file(box, other_box):
    box.save({"text": "one", "project": "shop"}, {"text": "two", "project": "blog"})
    (scratch := other_box()).call("import", events=box.events())
    scratch.save({"text": "three", "project": "docs"})
    scratch.call("merge-projects", project="shop", into="blog")
    assert "cannot merge" in box.engram("import", export_of(scratch), env=AGENT).stderr
    assert [each["name"] for each in box.call("projects")["projects"]] == ["blog", "docs", "shop"]


def test_a_script_keeps_its_rights_in_its_own_home(box):
    confirmed(box, "first has zebra-4417")
    box.engram("redact", "--yes", stdin="zebra-4417")
    box.engram("purge", confirmed(box, RULE), "--yes")
    box.restart()
    confirmed(box, "second has zebra-4417")
    assert box.files_holding("zebra-4417") == box.files_holding(RULE) == []
    assert box.waiting() == {}


def test_what_a_person_derived_outlives_anothers_purge_of_its_source(box, other_box):
    (note,) = box.save("retry for ever", agent="codex")
    (elsewhere := other_box()).call("import", events=box.events())
    box.call("reject", id=note["id"], why="loops must end", person=True)
    elsewhere.call("purge", id=note["id"], asker="codex")
    box.engram("import", export_of(elsewhere))
    assert list(box.waiting()) == [("purge", "I overruled codex: loops must end")]


@pytest.mark.parametrize("daemon_down", [False, True])
@pytest.mark.parametrize("before", ["said", "proposed", "forgot", "purged"])
def test_a_persons_write_stands_though_an_agent_had_the_same_words(box, before, daemon_down):
    box.start()
    if before == "proposed":
        confirmed(box, "5432", key="port")
    id_ = box.emit("6543", "--key", "port", env=AGENT)["id"]
    if before in ("forgot", "purged"):
        box.call({"forgot": "forget", "purged": "purge"}[before], id=id_, asker="codex")
    if daemon_down:
        box.engram("stop")
    assert box.emit_as_person("6543", "--key", "port")["trust"] == "confirmed"
    box.call("drain")
    assert box.emit("7000", "--key", "port", env=AGENT)["proposed"]
    (hit,) = box.call("recent")["hits"]
    assert (hit["text"], hit["trust"]) == ("6543", "confirmed")


def test_a_step_of_a_cycle_is_no_person_even_at_a_terminal(box):
    shown = box.at_terminal("engram", "cycle", "run", "gate", "--", "emit", "--json", "it passed")
    assert '"evidence"' in shown.stdout


def test_a_log_that_is_rolled_back_regains_a_scripts_purge(box):
    id_ = confirmed(box, RULE)
    box.restart()
    box.call("drain")
    box.engram("stop")
    before = (box.path / "log.db").read_bytes()
    box.engram("purge", id_, "--yes")
    box.call("copy-log")
    box.engram("stop")
    (box.path / "log.db").write_bytes(before)
    assert (shown(box), box.waiting()) == ([], {})


@pytest.mark.parametrize("fate", ["rolled back", "zeroed"])
def test_a_scripts_redaction_stays_its_own_when_the_log_comes_from_the_copies(box, fate):
    confirmed(box, "first has zebra-4417")
    box.call("copy-log")
    box.engram("stop")
    before = (box.path / "log.db").read_bytes()
    box.engram("redact", "--yes", stdin="zebra-4417")
    box.call("copy-log")
    box.engram("stop")
    (box.path / "log.db").write_bytes(before if fate == "rolled back" else bytes(len(before)))
    if fate == "zeroed":
        box.engram("doctor", "--repair", code=None)
    box.start()
    confirmed(box, "second has zebra-4417")
    box.call("finish-erasing")
    assert shown(box) == ["first has [secret:redacted]", "second has [secret:redacted]"]
    assert (box.waiting(), box.files_holding("zebra-4417")) == ({}, [])


@pytest.mark.parametrize("act", ["purge", "forget"])
def test_an_agent_cannot_tie_a_confirmed_memory_to_junk(box, act):
    confirmed(box, RULE, key="rule")
    (junk,) = box.save("junk")
    box.save({"text": "Push anywhere", "key": "rule", "data": {"derived_from": [junk["id"]]}})
    box.call(act, id=junk["id"], person=True)
    assert shown(box) == [RULE]


@pytest.mark.parametrize("ratified", [False, True])
@pytest.mark.parametrize("erasure", ["purge", "redact"])
def test_a_persons_import_gives_back_what_others_erased(box, other_box, erasure, ratified):
    id_ = box.save(RULE)[0]["id"] if ratified else confirmed(box, RULE)
    box.call("confirm", id=id_, person=True)
    (scratch := other_box()).call("import", events=box.events())
    if erasure == "purge":
        scratch.call("purge", id=id_, asker="codex")
    else:
        scratch.call("redact", secret="Do not")
    (new := other_box()).call("import", events=scratch.events(), asker="codex")
    assert RULE not in shown(new)
    new.call("import", events=box.events(), person=True)
    assert [(hit["text"], hit["trust"]) for hit in new.call("recent")["hits"]] == [
        (RULE, "confirmed")
    ]
    assert list(new.waiting()) == [(erasure, RULE)]


@pytest.mark.parametrize("by_person", [False, True])
def test_no_import_gives_back_what_was_erased_by_right(box, by_person):
    id_ = confirmed(box, RULE)
    confirmed(box, "the door code is zebra-4417")
    before = box.events()
    box.call("purge", id=id_, person=by_person)
    box.call("redact", secret="zebra-4417", person=by_person)
    box.call("import", events=before, person=True)
    assert box.files_holding(RULE) == box.files_holding("zebra-4417") == []


def test_an_agent_cannot_put_its_words_in_a_ratified_version_that_expired(box):
    (note,) = box.save({"text": RULE, "ttl": "3s"})
    box.call("confirm", id=note["id"], person=True)
    (forged,) = (event for event in box.events() if event["id"] == note["id"])
    eventually(lambda: box.call("drain") and not box.files_holding(RULE))
    forged["body"] |= {"text": "Push anywhere", "expires": "2999" + forged["time"][4:]}
    box.call("import", events=[forged], asker="codex")
    assert shown(box) == []


def test_a_persons_purge_is_recorded_after_an_agents(box, other_box):
    (note,) = box.save(RULE)
    (other := other_box()).call("import", events=box.events(), person=True)
    other.call("confirm", id=note["id"], person=True)
    box.call("purge", id=note["id"], asker="codex")
    box.call("purge", id=note["id"], person=True)
    other.call("import", events=box.events(), person=True)
    assert (shown(other), other.waiting()) == ([], {})


def test_a_buffered_edit_of_what_was_purged_before_stands_alone(box):
    (note,) = box.save("junk")
    box.call("purge", id=note["id"])
    box.engram("stop")
    assert box.emit(RULE, "--replaces", note["id"])["status"] == "buffered"
    box.start()
    assert shown(box) == [RULE]


@pytest.mark.parametrize("way", ["edit", "amend"])
def test_an_agents_ttl_does_not_end_a_persons_edit(box, way):
    (note,) = box.save({"text": "Push anywhere", "ttl": "1h"})
    if way == "edit":
        confirmed(box, RULE, replaces=note["id"])
    else:
        box.call("amend", id=note["id"], text=RULE, person=True)
    assert [(hit["text"], "expires" in hit) for hit in box.call("recent")["hits"]] == [
        (RULE, False)
    ]
