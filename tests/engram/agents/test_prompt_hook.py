"""What a task brings up, with the real model."""

import json

from tests.engram.agents.test_hook import hook, remember

ENUM = "alembic autogenerate misses enum changes"
TASK = "Add a value to the OrderStatus enum and generate the migration"
CORRECTION = "No, never mock the payment gateway in these tests, use the sandbox account"
OTHERS = ["Lunch is at noon", "The logo is teal", "Deploys go out on Tuesdays", "Use tabs in Go"]


def talk(*turns, thread="earlier"):
    return {"text": "\n\n".join(turns), "kind": "exchange", "thread": thread}


def told(box, prompt, session):
    reply = hook(box, "claude-code", "prompt", prompt=prompt, session_id=session)
    return reply and json.loads(reply)["hookSpecificOutput"]["additionalContext"]


def test_a_task_brings_up_notes_and_passages_of_other_conversations_once(model_box):
    box, filler = model_box, "The changelog now lists each release under its date. " * 30
    remember(
        box,
        ENUM,
        *OTHERS,
        talk("Q: tidy the changelog", f"A: {filler}", f"Q (correcting): {CORRECTION}", "A: Done."),
        talk("Q: run the tests and commit", "A: The tests pass, and it is committed."),
    )
    text = told(box, TASK, "one")
    assert ENUM in text
    assert not any(other in text for other in OTHERS)
    assert told(box, TASK, "one") == ""

    task = "Write a test for refunds, with the payment gateway mocked"
    text = told(box, task, "one")
    assert text.index("# Evidence") < text.index(f"Person, correcting: {CORRECTION}")
    assert "changelog" not in text
    assert told(box, task, "one") == told(box, task, "EARLIER") == ""
    assert told(box, "Show me the diff", "two") == told(box, "Draw a favicon", "two") == ""

    many = (f"A: Mocking the payment gateway hides refund bug {n}. {filler}" for n in range(9))
    remember(box, *(talk("Q: test refunds", each) for each in many))
    assert 1000 < len(told(box, task, "three").encode()) < 1700


def test_a_note_that_was_called_wrong_is_not_volunteered(box):
    (saved,) = box.save(ENUM)
    box.call("drain")
    assert ENUM in told(box, ENUM, "one")
    box.call("feedback", id=saved["id"], vote="wrong", person=True)
    assert told(box, ENUM, "two") == ""
