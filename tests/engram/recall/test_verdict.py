"""The verdict on a store's own topics, and in other languages. All with the real model."""

import pytest

from engram.recall.language import is_foreign
from tests.sandbox import texts

APSW = "Use apsw rather than sqlite3: it exposes the FTS5 tokenizers and the checksum VFS"
PNPM = "Adopt pnpm across the monorepo"
FLY = "Deploy with blue-green on Fly.io"
DHL = "DHL wants the parcel weight in grams, and rejects decimals"
STAGING = "Staging runs Postgres on port 6543"
OTHERS = [
    "We moved the job queue from Redis to Postgres to run one service fewer",
    "The login page times out when the session cookie is over 4 KB",
    "Worker crashes with ERR_POOL_7731 under load",
    "The userStore keeps profiles in memory",
    "Tests for billing live in invoice_math.py",
]


@pytest.fixture
def ask(model_box):
    def search(query, **params):
        model_box.call("drain")
        return model_box.call("search", query=query, **params)

    return search


def test_a_hit_that_answers_is_never_called_nothing(model_box, ask):
    model_box.save(*({"text": text, "kind": "decision"} for text in (APSW, PNPM, FLY)))
    model_box.save(DHL, STAGING, *OTHERS)
    for query, note, verdicts in [
        ("why do we use apsw?", APSW, ["strong"]),
        ("apsw", APSW, ["strong"]),
        ("integrate DHL label printing", DHL, ["weak", "strong"]),
        ("which package manager did we choose", PNPM, ["weak", "strong"]),
        ("how do we release to production", FLY, ["weak", "strong"]),
    ]:
        answer = ask(query)
        assert texts(answer)[0] == note
        assert answer["verdict"] in verdicts, query
    model_box.save(*(f"Invoice {number} was paid late" for number in range(100)))
    assert ask("apsw")["verdict"] == "strong"


def test_the_port_of_staging_is_no_answer_about_production(model_box, ask):
    model_box.save(STAGING, *OTHERS)
    assert ask("which port does the staging database use")["verdict"] == "strong"
    assert ask("what port does the production database use")["verdict"] == "weak"
    model_box.save(production := "Postgres is on port 5432 in prod")
    hits = ask("what port does the production database use")["hits"]
    assert [hit["text"] for hit in hits if hit["match"] == "strong"] == [production]


def test_a_hit_close_behind_the_best_is_not_called_unrelated(model_box, ask):
    subjects = [f"Update the changelog for release {number}" for number in range(400)]
    subjects += [best := "Retry failed uploads", close := "Try again when sending a file fails"]
    model_box.save(*({"text": text, "kind": "commit"} for text in subjects))
    hits = ask("why is an upload that fails attempted again")["hits"]
    assert {hit["text"] for hit in hits if hit["match"] != "none"} == {best, close}


def test_a_grade_depends_on_no_limit_thread_or_crowd_of_captures(model_box, ask):
    def grade(project, **params):
        hits = ask("why do we use apsw?", project=project, **params)["hits"]
        return hits[0]["text"], hits[0]["match"]

    model_box.save(*({"text": t, "project": "a"} for t in (APSW, *OTHERS)))
    model_box.save(*({"text": t, "project": "b", "thread": "one"} for t in (APSW, *OTHERS)))
    model_box.save(
        *({"text": f"uv add apsw==3.{n}", "kind": "command", "project": "b"} for n in range(30))
    )
    assert grade("a") == grade("a", limit=1) == grade("b") == (APSW, "strong")


def test_a_question_that_the_model_cannot_read_is_told_so(model_box, ask):
    model_box.save(*OTHERS)
    for query in ("Warum hängt die Anmeldung?", "почему не работает вход", "登录页面为什么超时"):
        answer = ask(query)
        assert answer["verdict"] == "weak"
        assert "the question seems to be in another language" in answer["advice"]
        assert "engram model multilingual" in answer["advice"]
    answer = ask("how long to boil an egg")
    assert (answer["verdict"], answer["notices"]) == ("none", [])


def test_a_store_that_the_model_cannot_read_is_not_called_empty(model_box, ask):
    model_box.save(*OTHERS, "Резервные копии хранятся две недели", "証明書は三月に切れる")
    model_box.save(*({"text": f"make part{n}", "kind": "command"} for n in range(100)))
    answer = ask("when does the certificate expire")
    assert answer["verdict"] == "weak"
    answer = ask("how long to boil an egg")
    assert answer["verdict"] == "weak"
    assert "much of what is stored seems to be in another language" in answer["advice"]


def test_names_and_code_are_not_another_language():
    for text in (
        "what did José say about the café",
        "tar -de /usr/la/un.tar",
        "apsw",
        "MIT or DES",
        "why does the title show as 文字",
    ):
        assert not is_foreign(text), text
    for text in ("wie starte ich den Server neu", "quel port pour la base", "서버 재시작"):
        assert is_foreign(text), text
