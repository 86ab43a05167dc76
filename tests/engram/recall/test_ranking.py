"""What comes first, and the verdict on it. All with the real model."""

from datetime import date, timedelta

import pytest

from tests.sandbox import texts

NOTES = [
    "We moved the job queue from Redis to Postgres to run one service fewer",
    "The login page times out when the session cookie is over 4 KB",
    "Deploys go out by pushing a signed tag",
    "Worker crashes with ERR_POOL_7731 under load",
    "The userStore keeps profiles in memory",
    "Tests for billing live in invoice_math.py",
]


@pytest.fixture
def search(model_box):
    def ask(query, **params):
        model_box.call("drain")
        return model_box.call("search", query=query, **params)

    return ask


def test_verdicts_label_hits_and_never_hide_them(model_box, search):
    assert search("anything")["verdict"] == "none"
    model_box.save(*NOTES)
    answer = search("why did we move the queue off Redis?")
    assert (answer["verdict"], texts(answer)[0]) == ("strong", NOTES[0])
    assert texts(search("authentication hangs"))[0] == NOTES[1]
    answer = search("how do I ship a release")
    assert (answer["verdict"], texts(answer)[0]) == ("weak", NOTES[2])
    answer = search("how long to boil an egg")
    assert answer["verdict"] == "none"
    assert "do not know" in answer["advice"]
    assert {hit["match"] for hit in answer["hits"]} == {"none"}
    assert search("my aunt's soup recipe mentions ERR_POOL_7731 somehow")["verdict"] != "none"


def test_identifiers_are_found_whole_and_in_parts(box):
    box.save(*NOTES, "The user went to the store")
    for query, note in {
        "userStore": NOTES[4],
        "user_store": NOTES[4],
        "user store profiles": NOTES[4],
        "invoice_math.py": NOTES[5],
        "InvoiceMath": NOTES[5],
        "err_pool_7731": NOTES[3],
    }.items():
        assert texts(box.call("search", query=query))[0] == note


def test_a_decision_stays_on_top_of_5000_captures_that_share_its_words(model_box, search):
    decision = (
        "We moved the job queue from Redis to Postgres, because one service fewer matters more "
        "to us than throughput, and SKIP LOCKED is good enough at our volume"
    )
    model_box.save({"text": decision, "kind": "decision", "at": "2024-01-01"})
    shapes = {
        "command": "psql postgres -c 'select * from job_queue limit {}' # not redis",
        "exchange": "Asked: is the job queue in Postgres or Redis slow?\nAnswer: job {} waits.",
    }
    model_box.save(
        *(
            {"text": shape.format(n % 100), "kind": kind, "thread": f"{kind}{n // 10}"}
            for kind, shape in shapes.items()
            for n in range(2500)
        )
    )
    for query in ("job queue postgres redis", "which database backs the job queue", "redis"):
        first, *captures = search(query)["hits"]
        assert first["text"] == decision
        assert len({hit["text"] for hit in captures}) == 9
        assert {hit["count"] for hit in captures} == {25}
    assert search("how long to boil an egg")["verdict"] == "none"


def test_several_notes_as_relevant_as_a_crowd_of_captures_all_come_first(model_box, search):
    notes = [
        "The job queue is in Postgres",
        "A job that fails three times leaves the Postgres queue for good, and someone is paged",
        "Vacuum the job queue table in Postgres nightly",
    ]
    model_box.save(*notes, *NOTES[1:])
    shape = "Q: is the job queue in Postgres slow?\n\nA: Job {} waits."
    model_box.save(*({"text": shape.format(n), "kind": "exchange"} for n in range(40)))
    assert set(texts(search("postgres job queue"))[:3]) == set(notes)


def test_a_note_that_is_beside_the_point_stays_behind_the_captures(model_box, search):
    commands = [f"find /var/log -size +{size}M -delete" for size in range(1, 30)]
    model_box.save(*NOTES, "Log the request id with each error")
    model_box.save(*({"text": text, "kind": "command"} for text in commands))
    found = texts(search("delete large log files"))
    assert found[0] in commands
    assert not set(found) & set(NOTES)


def test_a_named_author_date_or_kind_is_favoured_and_explained(model_box, search):
    today = date.today()
    tuesday = today - timedelta((today.weekday() - 2) % 7 + 1)
    made = {
        "Cache pages for an hour": ("codex", "decision", f"{tuesday} 12:00"),
        "Cache pages for a day": ("codex", "decision", "2023-05-10"),
        "Cache pages for a week": ("claude-code", "decision", "2022-01-01"),
        "Cache pages for a month": ("cursor", "procedure", "2021-01-01"),
    }
    model_box.save(
        *({"text": t, "agent": a, "kind": k, "at": at} for t, (a, k, at) in made.items())
    )
    queries = [
        "what did codex decide about caching last Tuesday",
        "caching in May 2023",
        "what did Claude say about caching",
        "the procedure for caching",
    ]
    assert [texts(search(query))[0] for query in queries] == list(made)
    hit = search(queries[0], explain=True)["hits"][0]
    assert {"agent", "date", "kind"} <= hit["explain"].keys()
    assert sum(hit["explain"].values()) == pytest.approx(hit["score"], abs=0.01)
    assert "meaning: " in model_box.engram("search", "--explain", "caching").stdout


def test_an_answer_is_found_by_the_question_before_it(model_box, search):
    turns = ["Which city will host the offsite?", "Lisbon, most likely.", "Good.", "See you."]
    others = ["Did the parcel come?", "Madrid, most likely.", "Fine.", "Bye."]
    model_box.save(
        *({"text": t, "thread": name} for name, ts in {"a": turns, "b": others}.items() for t in ts)
    )
    assert set(texts(search("where is the offsite"))[:2]) == set(turns[:2])


def test_a_repeat_or_a_contradiction_is_named_and_a_new_subject_is_not(model_box):
    model_box.save("Postgres listens on port 5432 in staging", *NOTES)
    for text, relations in {
        "In staging, Postgres listens on port 5432": ["repeat"],
        "Postgres listens on port 5433 in staging": ["may conflict"],
        "The office closes at six on Fridays": [],
    }.items():
        [saved] = model_box.save(text)
        model_box.call("drain")
        similar = model_box.call("similar", id=saved["id"])["hits"]
        assert [hit["relation"] for hit in similar] == relations
        model_box.call("forget", id=saved["id"])
