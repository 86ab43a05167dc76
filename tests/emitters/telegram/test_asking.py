"""Questions, and "remind me"."""

import time
from datetime import datetime

import pytest

from buffer import launch
from emitters.telegram import reminders, state
from emitters.telegram.questions import is_question
from tests.sandbox import eventually
from tests.telegram_phone import GUEST, OWNER, said


@pytest.mark.parametrize(
    "text",
    [
        *("what port is staging on", "staging port? #infra", "Where did I put the key?! 🤔"),
        *(
            "whats the wifi",
            "did we pick Redis",
            "is staging up",
            "who owns billing",
            "端口是多少？",
        ),
        *("how many replicas do we run", "remind me what the port is", "I forget. Which port?"),
    ],
)
def test_questions(text):
    assert is_question(text)


@pytest.mark.parametrize(
    "text",
    [
        *("wifi password? it is on the fridge", "how to reset the router", "do the dishes", "?"),
        *("when staging is down restart it", "what I need is a queue", "Will is away", "do it"),
        *("how do I deploy: run make ship", "see https://example.com/?q=", "what a day it was"),
    ],
)
def test_statements(text):
    assert not is_question(text)


def test_a_question_is_answered_and_saved_only_by_its_button(phone):
    phone.send("The staging port is 6543")
    (answer,) = phone.send("what port is staging on?")
    question = phone.last
    assert "6543" in answer["text"]
    assert "Nothing stored" in said(phone.edit(question, "who feeds the okapi?"))
    assert phone.texts() == ["The staging port is 6543"]
    assert "is gone" in said(phone.press(answer, "Save it as a note"))
    for outcome in ("Saved note", "Saved already"):
        assert outcome in said(phone.press(answer, "Save it as a note", reply_to_message=question))
    assert "Updated" in said(phone.edit(question, "what port is prod on?"))
    phone.send("/note why not Redis?")
    assert phone.texts(confirmed=True)[1:] == ["what port is prod on?", "why not Redis?"]
    phone.allow(GUEST)
    assert "6543" not in phone.say("what port is staging on?", GUEST)


def test_a_reminder_comes_once_when_its_task_is_due(phone):
    def ask(text, sender=OWNER):
        return phone.send(text, sender, date=int(time.time()) - 600)[0]

    def after_restart(count):
        phone.kill()
        phone.start()
        eventually(lambda: len(state.load(phone.box.home).reminded) == count)
        phone.send("/help")
        sent = [each for each in phone.api.sent if each["text"].startswith("Reminder: ")]
        assert len(sent) == count
        return {each["text"].removeprefix("Reminder: "): each for each in sent}

    phone.allow(GUEST)
    assert " 10:00." in ask("remind me to call the bank tomorrow 10am", GUEST)["text"]
    (task,) = phone.memories()
    assert (task["kind"], task["text"]) == ("task", "call the bank tomorrow 10am")
    assert "no reminder will come" in ask("remind me to nap")["text"]
    phone.press(ask("remind me to skip in 2 minutes"), "Undo: skip in 2 minutes")
    ask("remind me to tick in 2 minutes")
    phone.box.call("done", last=True, person=True)
    ask("Please remind me to stir in 2 minutes")
    ask("remind me to knead in 3 minutes", GUEST)
    phone.box.engram("stop")
    sent = after_restart(2)
    chats = {text: int(each["chat_id"]) for text, each in sent.items()}
    assert chats == {"stir in 2 minutes": OWNER["id"], "knead in 3 minutes": GUEST["id"]}
    assert "Done: stir" in said(phone.press(sent["stir in 2 minutes"], "Done"))
    phone.box.emit("call the bank", "--replaces", task["id"], "--due", str(int(time.time()) - 5))
    assert "call the bank" in after_restart(3)
    phone.box.engram("stop")
    assert list(reminders.due(phone.box.home, state.load(phone.box.home).reminded)) == []
    assert launch.daemon_pid(phone.box.home) is None


def test_a_day_has_its_hour_and_missed_repeats_come_as_one():
    def at(day, hour):
        return datetime(2031, 1, day, hour).timestamp()

    daily = reminders.Reminder(1, "", at(1, 15), 9, {"due": "2031-01-01", "every": "1d"})
    assert daily.next_time() == at(1, 16)
    assert daily.next_time(sent=at(1, 16)) == at(2, 9)
    assert daily.next_time(sent=at(20, 12)) == at(21, 9)
