"""A later memory that may replace an earlier one: found, shown, settled, and found again."""

import random
import sqlite3
import time
from contextlib import closing

import pexpect
import pytest

from benchmarks.changes import pairs
from tests.browser import Visitor
from tests.mcp_client import mcp_session
from tests.sandbox import eventually, texts

OLD, NEW = "We use Redis for the job queue", "Replaced Redis with RabbitMQ"
QUESTION = "job queue"


def open_pairs(box):
    found = box.call("changes", limit=100)["pairs"]
    return sorted((each["older"]["text"], each["newer"]["text"]) for each in found)


def save_in_turn(box, *memories, **writer):
    box.start()
    return [box.save(each, **writer)[0]["id"] for each in memories]


def test_the_newer_is_reached_through_the_older_everywhere(model_box):
    box, old, new = model_box, "Emails go out via SendGrid", "Switched mail to Postmark"
    siblings = ("Access logs are kept 30 days", "Audit logs are kept 7 years")
    older, newer, *_ = save_in_turn(box, {"text": old, "kind": "decision"}, new, *siblings)
    assert open_pairs(box) == [(old, new)]
    first, second = box.call("search", query="SendGrid")["hits"][:2]
    assert (first["id"], second["id"], second["outdated_by"]) == (newer, older, [newer])
    (only,) = box.call("search", query="SendGrid", limit=1, explain=True)["hits"]
    assert (only["text"], only["explain"]) == (
        new,
        {"change of mind": pytest.approx(only["score"], abs=0.01)},
    )
    (filtered,) = box.call("search", query="SendGrid", kind=["decision"])["hits"]
    assert filtered["outdated_by"] == [newer]
    assert f"(possibly outdated by {newer[:8]})" in box.engram("show", older).stdout
    assert new in box.call("reminders", prompt="do emails go out via SendGrid?")["text"]
    briefs = [box.call("context", budget=budget)["text"] for budget in range(100, 260, 10)]
    assert all(new in brief for brief in briefs if old in brief)
    assert {old in brief for brief in briefs} == {True, False}


def test_only_the_end_of_a_chain_is_brought_and_only_within_scope(box):
    ports = [{"text": f"The proxy listens on port {n}", "project": "api"} for n in (81, 82, 83)]
    elsewhere = {"text": "The proxy listens on port 84", "project": "web"}
    first, _, last, _ = save_in_turn(box, *ports, elsewhere)
    hits = box.call("search", query="is it still 81", project="api")["hits"]
    assert [(hit["id"], hit.get("outdated_by")) for hit in hits] == [(last, None), (first, [last])]
    looked_up = box.call("search", query="81", project="api")["hits"]
    assert [hit["id"] for hit in looked_up] == [first, last]
    assert len(open_pairs(box)) == 3
    box.call("merge-projects", project="web", into="api", person=True)
    box.call("drain")
    assert len(open_pairs(box)) == 6


def test_evidence_follows_what_the_person_confirmed(box):
    (older,) = save_in_turn(box, OLD, trust="confirmed")
    with mcp_session(box) as session:
        saved = session.call("remember", text=NEW)
        (similar,) = saved["similar"]
        assert (similar["id"], similar["conflicts_with"]) == (older, [saved["id"]])
        for query in (QUESTION, "RabbitMQ"):
            hits = session.call("search", query=query)["hits"]
            assert [(hit["text"], hit["conflicts_with"]) for hit in hits] == [
                (OLD, [saved["id"]]),
                (NEW, [older]),
            ]
        assert session.call("forget", id=older, newer=saved["id"])["status"] == "proposed"
    assert "only a person" in box.engram("settle", older, saved["id"], "--both", code=None).stderr
    box.call("confirm", id=box.waiting()["forget", OLD], person=True)
    assert texts(box.call("search", query=QUESTION)) == [NEW]


@pytest.mark.parametrize("both", [True, False])
def test_settling_outlasts_the_index_and_the_home(box, other_box, both):
    older, newer = save_in_turn(box, OLD, NEW)
    box.call("settle", id=older, newer=newer, both=both, person=True)
    box.call("reindex")
    other = other_box()
    other.call("import", events=box.events()[::-1])
    for home in (box, other):
        (hit,) = home.call("search", query=QUESTION)["hits"]
        assert (hit["text"], "outdated_by" in hit) == (OLD if both else NEW, False)
        assert open_pairs(home) == []
    if not both:
        (third,) = save_in_turn(box, "Replaced RabbitMQ with NATS")
        box.call("settle", id=newer, newer=third)
        assert [hit["id"] for hit in box.call("search", query=QUESTION)["hits"]] == [third]
        box.call("restore", id=older, person=True)
        assert OLD in texts(box.call("search", query=QUESTION))


def test_forget_purge_and_redact_reach_the_link(box):
    _, newer = save_in_turn(box, OLD, NEW)
    box.call("forget", id=newer)
    assert texts(box.call("search", query=QUESTION)) == [OLD]
    box.call("restore", id=newer)
    assert open_pairs(box) == [(OLD, NEW)]
    box.engram("redact", "-", "--yes", stdin="RabbitMQ")
    assert "RabbitMQ" not in str(box.call("search", query=QUESTION))
    box.call("purge", id=newer)
    box.call("drain")
    assert open_pairs(box) == []
    with closing(sqlite3.connect(box.home.index)) as index:
        assert index.execute("SELECT count(*) FROM claims").fetchone() == (1,)


def test_the_links_are_the_same_in_any_order_of_arrival(box, other_box):
    """With more of one subject than a claim is judged against, and some of them forgotten."""
    said = [text for pair in pairs("fitting")[:25] for text in (pair.older, pair.newer)]
    said += [f"The proxy {'listens ' * (n % 3)}is on port {n}" for n in range(12)]
    box.start()
    saved = box.save(*({"text": text, "at": 1e9 + n} for n, text in enumerate(said)))
    box.call("drain")
    for each in saved[-8::3]:
        box.call("forget", id=each["id"])
    expected, events, other = open_pairs(box), box.events(), other_box()
    assert len(expected) > 30
    random.Random(1).shuffle(events)
    for start in range(0, len(events), 5):
        other.call("import", events=events[start : start + 5])
        other.call("changes")
    box.call("reindex")
    assert open_pairs(other) == open_pairs(box) == expected


def test_the_page_marks_the_older_and_settles_the_pair(box):
    older, newer = save_in_turn(box, OLD, NEW, trust="confirmed")
    person, onlooker = (Visitor(box.call("ui", person=each)["url"]) for each in (True, False))
    assert f"possibly outdated by {newer[:8]}" in person.get(q=QUESTION).texts(".row")[1]
    for page in ("review", f"memory/{older}"):
        assert person.get(page).texts(".change .text") == [NEW, OLD]
    assert onlooker.post("settle", id=older, newer=newer).status == 403
    after = person.post("settle", id=older, newer=newer, both="", queue="")
    assert after.texts("h1") == ["Nothing waits for you"]
    assert len(box.call("recent")["hits"]) == 2


def test_one_key_settles_it_at_a_terminal_but_no_script_waits(box):
    save_in_turn(box, OLD, "The cache TTL is 5 minutes", "Deploys happen on Tuesdays")
    shown = box.at_terminal("emit", NEW, keys=[("[b]oth hold", "y")]).stdout
    assert (OLD in shown, "replaced" in shown) == (True, True)
    assert texts(box.call("search", query=QUESTION)) == [NEW]

    script = "emit The cache TTL is 9 minutes; emit Deploys happen on Fridays; true"
    shown = pexpect.run(f"sh -c '{script}'", encoding="utf-8")
    assert (shown.count("engram settle"), "[b]oth" in shown) == (2, False)
    assert "Fridays" in box.engram("settle").stdout
    keys = [*[("[c]onfirm", "s")] * 2, ("[b]oth", "b"), ("[b]oth", "s")]
    assert "1 change of mind left" in box.at_terminal("engram", "review", keys=keys).stdout
    assert open_pairs(box) == [("The cache TTL is 5 minutes", "The cache TTL is 9 minutes")]


def test_after_a_bulk_load_the_links_follow_and_a_search_says_so(box):
    box.save("Emails go out via SendGrid", "Switched emails from SendGrid to Postmark")
    box.save(*(f"Shelf {number} holds part {number * 7}" for number in range(12_000)))
    box.call("drain")
    assert "not all that are outdated" in box.call("search", query="emails")["advice"]

    def settled():
        time.sleep(0.3)  # the work gives way to reads
        return "not all" not in box.call("search", query="emails")["advice"]

    eventually(settled, 120)
    box.call("drain")
    assert "outdated_by" in box.call("search", query="SendGrid emails")["hits"][1]
