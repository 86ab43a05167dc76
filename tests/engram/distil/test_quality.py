import json

import pytest

from engram.features.distil.prompt import shortened
from engram.features.distil.quality import checked_notes

EXCHANGES = [
    "Why does checkout time out? The connection pool in src/db/pool.py was capped at 5, so "
    "requests queued. Raising the pool to 20 fixed the timeouts.",
    "Which port does staging use? Staging listens on db.internal:5433 behind the bouncer.",
]


def check(*texts, exchanges=EXCHANGES, earlier=()):
    output = json.dumps({"notes": [{"type": "fact", "text": text} for text in texts]})
    return checked_notes(output, exchanges, earlier)


@pytest.mark.parametrize(
    ("text", "sources"),
    [
        ("Checkout timed out because the connection pool was capped at 5.", [0]),
        ("The connection pool is capped in pool.py.", [0]),
        ("Staging listens on port 5433.", [1]),
        ("The connection pool was capped, and staging listens behind the bouncer.", [0, 1]),
    ],
)
def test_a_grounded_note_is_linked_to_what_it_draws_on(text, sources):
    notes, dropped = check(text)
    assert [(note.text, note.sources) for note in notes] == [(text, sources)]
    assert not dropped


@pytest.mark.parametrize(
    "text",
    [
        "Staging listens on port 5432 behind the bouncer.",
        "The connection pool in src/db/conn.py was capped, so requests queued.",
        "The team moved the whole billing service to Kubernetes.",
        "Der Verbindungspool war zu klein, deshalb warteten die Anfragen.",
        "Staging.",
        "",
    ],
)
def test_an_invented_number_name_claim_or_language_is_dropped(text):
    assert check(text) == ([], {"grounding": 1})


@pytest.mark.parametrize(
    ("source", "grounded", "invented"),
    [
        (
            "为什么登录很慢？因为redis缓存过期了，我们决定延长过期时间。",
            "决定延长redis缓存过期时间",
            "我们改用新的支付平台",
        ),
        (
            "Почему падает сборка? Сборка падала из-за старого компилятора.",
            "Сборка падает из-за старого компилятора",
            "The build fails with an old compiler",
        ),
    ],
)
def test_grounding_works_in_other_scripts(source, grounded, invented):
    notes, dropped = check(grounded, invented, exchanges=[source])
    assert ([note.text for note in notes], dropped) == ([grounded], {"grounding": 1})


@pytest.mark.parametrize(
    "output",
    [
        "",
        "Sure! Here are the notes.",
        "[]",
        '{"notes": "none"}',
        '{"notes": [{"type": "fact", "text": "Staging list',
        '{"notes": [{"type": "order", "text": "Staging listens on port 5433."}]}',
        '{"notes": [{"type": "decision", "text": "Why does checkout time out?"}]}',
        '{"notes": [{"type": ["fact"], "text": 5433}]}',
        json.dumps({"notes": [{"type": "fact", "text": "Staging listens on port 5433. " * 30}]}),
    ],
)
def test_output_of_another_form_is_dropped(output):
    assert checked_notes(output, EXCHANGES, ()) == ([], {"schema": 1})


def test_a_fence_or_thinking_around_the_json_is_no_fault():
    inner = '{"notes": [{"type": "fact", "text": "Staging listens on port 5433."}]}'
    notes, dropped = checked_notes(
        f"<think>Hm {{}}</think>\n```json\n{inner}\n```\n", EXCHANGES, ()
    )
    assert (len(notes), dropped) == (1, {})


def test_a_note_is_said_once():
    pool = "The connection pool was capped at 5."
    notes, dropped = check(
        pool, pool, "Staging listens on port 5433.", earlier=["staging listens on port 5433"]
    )
    assert ([note.text for note in notes], dropped) == ([pool], {"repeat": 2})


def test_a_long_exchange_keeps_its_request_and_its_outcome():
    text = shortened("request " + "x" * 5000 + " outcome", 500)
    assert (text[:7], text[-7:]) == ("request", "outcome")
    assert len(text) <= 500
