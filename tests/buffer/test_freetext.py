import re
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from buffer.errors import Refused
from buffer.jots import memories_in, reminders_in

WEDNESDAY = datetime(2027, 3, 10, 9, tzinfo=UTC).timestamp()


def split(text, **options):
    return memories_in(text, WEDNESDAY, zone="UTC", **options)


def summary(memory):
    data = memory.get("data", {})
    return " ".join(filter(None, [memory["kind"], data.get("due", "")[5:16], data.get("every")]))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "furnace filter Saturday, dentist Tuesday 2pm",
            {
                "furnace filter Saturday": "task 03-13",
                "dentist Tuesday 2pm": "appointment 03-16T14:00",
            },
        ),
        (
            "\ufeff- call mum sunday\r\n\r\n- the wifi is slow, mostly upstairs\r\n2. [ ] new tap",
            {
                "call mum sunday": "task 03-14",
                "the wifi is slow, mostly upstairs": "note",
                "[ ] new tap": "task",
            },
        ),
        (
            "bins Friday and vet Monday 11-1pm; We decided on Postgres, because it is there. Hm",
            {
                "bins Friday": "task 03-12",
                "vet Monday 11-1pm": "appointment 03-15T11:00",
                "We decided on Postgres, because it is there.": "decision",
                "Hm": "note",
            },
        ),
        (
            "an idea, lunch with Dr. Okafor (Rome, not Milan) Fri noon, and the tap drips",
            {
                "an idea": "note",
                "lunch with Dr. Okafor (Rome, not Milan) Fri noon": "appointment 03-12T12:00",
                "and the tap drips": "note",
            },
        ),
        (
            "we decided to drop IE11. pay AWS bill on the 15th. fix flaky test.",
            {
                "we decided to drop IE11.": "decision",
                "pay AWS bill on the 15th.": "task 03-15",
                "fix flaky test.": "task",
            },
        ),
        (
            "we decided on plan B. call Ana at 2 p.m. buy tape etc. for the move! vet. fri 9am",
            {
                "we decided on plan B.": "decision",
                "call Ana at 2 p.m.": "task 03-10T14:00",
                "buy tape etc. for the move!": "task",
                "vet. fri 9am": "appointment 03-12T09:00",
            },
        ),
    ],
    ids=range(6),
)
def test_text_is_split_into_typed_memories(text, expected):
    memories, remarks = split(text)
    assert {memory["text"]: summary(memory) for memory in memories} == expected
    assert remarks == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("buy milk, eggs, and bread tomorrow", "task 03-11"),
        ("dentist, Tuesday, 2pm", "appointment 03-16T14:00"),
        ("Tuesday, dentist at 2pm", "appointment 03-16T14:00"),
        ("call the dentist Tuesday 2pm", "task 03-16T14:00"),
        ("report due friday 5pm", "task 03-12T17:00"),
        ("get car serviced Saturday", "task 03-13"),
        ("remind me to stretch in 2 hours", "task 03-10T11:00"),
        ("pay rent March 31, 2027 monthly", "task 03-31 1mo"),
        ("rent on the 1st every month", "task 04-01 1mo"),
        ("bins every other tuesday", "task 03-16 2w"),
        ("standup every weekday at 9:30", "appointment 03-10T09:30 weekday"),
        ("water plants every 3 days starting monday", "task 03-15 3d"),
        ("call mum tomorrow evening at 8:30", "task 03-11T20:30"),
        ("wake at 5:30 tmrw morning", "appointment 03-11T05:30"),
        ("dinner with Sam friday at 7", "appointment 03-12T19:00"),
        ("take pills every night at 9:30", "task 03-10T21:30 1d"),
        ("yoga on Tuesdays 6pm", "appointment 03-16T18:00 1w"),
        ("submit the report by EOD", "task 03-10"),
        ("submit the report by EOD Friday", "task 03-12"),
        ("pay the bill within 30 days", "task 04-09"),
        ("fix the bug from last Tuesday", "task"),
        ("no standup tomorrow", "note"),
        ("weekly report Friday", "task 03-12"),
        ("fact: bins go out Tuesday", "fact"),
        ("the deploy failed on Tuesday, we rolled back", "note"),
        ("post was late on Monday", "note"),
        ("ran 5k today, squat 100kg", "note"),
        ("is the dentist on Tuesday?", "note"),
        ("the shop is shut on Sunday", "note"),
        ("Monday's meeting notes", "note"),
        ("Sun cream, sat nav, may need both", "note"),
        ("1/2 cup flour, 1,000 g, 16:10 screen, example.com/today, v1.2.2027", "note"),
        ("flat on the 3rd floor", "note"),
        ("Zahnarzt Dienstag 14 Uhr, 明日は会議", "note"),
        ("tomorrow", "note"),
        ("buy SAT practice book", "task"),
        ("register for the SAT", "note"),
        ("book SAT tutor tomorrow", "task 03-11"),
        ("buy Sun cream", "task"),
        ("Black Friday gift", "note"),
        ("order black friday gift on Monday", "task 03-15"),
        ("renew USA Today", "task"),
        ("renew Chemistry Today", "task"),
        ("renew USA Today today", "task 03-10"),
        ("renew Entertainment Weekly", "task"),
        ("fix Today widget", "task"),
        ("dentist Wed downtown", "appointment 03-10"),
        ("read 1. chapter tomorrow", "task 03-11"),
        ("review the Friday report", "task"),
        ("Call Mum Today", "task 03-10"),
        ("DENTIST SAT", "appointment 03-13"),
        ("dentist SAT 2pm", "appointment 03-13T14:00"),
        ("haircut Sat morning", "appointment 03-13"),
        ("call Ana Friday about the lease", "task 03-12"),
        ("dentist 14.30 tomorrow", "appointment 03-11T14:30"),
        ("physio Friday 9.15", "appointment 03-12T09:15"),
        ("train tomorrow at 18.07", "appointment 03-11T18:07"),
        ("dentist tomorrow 14h30", "appointment 03-11T14:30"),
        ("pay Sam $12.50 tomorrow", "task 03-11"),
        ("dentist appt. tomorrow 2pm", "appointment 03-11T14:00"),
    ],
)
def test_one_thing_stays_whole(text, expected):
    (memory,), remarks = split(text)
    assert (memory["text"], summary(memory), remarks) == (text, expected, [])


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("vet on 4/5", "could be"),
        ("dentist Tuesday at 3", "which 3 o'clock"),
        ("call Ana tomorrow 2pm EST", "not a date"),
        ("gym Monday and Thursday", "both 'Monday' and 'Thursday'"),
        ("dentist tomorrow 3.30", "3:30am or 3:30pm"),
        ("eggs by Good Friday", "not known"),
        ("new Wednesday Addams costume", "part of a name"),
        ("watch Tomorrow Never Dies", "part of a name"),
        ("taxes next week", "no single day"),
        ("send the invoice the Friday after next", "'after next'"),
        ("pay the card 3 days before April 1", "'days before'"),
        ("team lunch first Friday of every month", "'first'"),
        ("pay rent last Friday of every month", "'Friday' bears"),
        ("water plants every 3 days until April 1", "'until'"),
        ("gym Mon/Wed 6pm", "'Mon'"),
        ("car inspection 4/15 3pm", "'4/15'"),
        ("dentist Tuesday at half past 3", "'half past 3'"),
    ],
)
def test_an_unclear_date_leaves_a_note_and_says_why(text, reason):
    memories, (remark,) = split(text)
    assert memories == [{"text": text, "kind": "note"}]
    assert reason in remark


@pytest.mark.parametrize(
    "text",
    [
        *("pay Sam 12.50 tomorrow", "upgrade python 3.12 tomorrow", "dentist tomorrow 1430"),
        *("dentist tomorrow 3ish", "dentist tomorrow 14h", "dentist tomorrow 3"),
    ],
)
def test_a_number_that_may_be_the_time_is_pointed_out(text):
    (memory,), (remark,) = split(text)
    assert memory["data"]["due"] == "2027-03-11"
    assert remark.startswith("No time was set")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "remind me to call the bank tomorrow 10am",
            {"call the bank tomorrow 10am": "03-11T10:00"},
        ),
        ("Can you remind me about the vet at 14.30?", {"the vet at 14.30?": "03-10T14:30"}),
        ("remind me to go at 2pm. take the key", {"go at 2pm. take the key": "03-10T14:00"}),
        ("remind me in 5 min to stir", {"remind me in 5 min to stir": "03-10T09:05"}),
        ("reminder: bins Friday, vet Monday", {"bins Friday": "03-12", "vet Monday": "03-15"}),
    ],
)
def test_a_reminder_is_one_task_for_each_date(text, expected):
    memories, _ = reminders_in(text, WEDNESDAY, zone="UTC")
    assert {each["text"]: summary(each).removeprefix("task ") for each in memories} == expected


def test_a_to_do_list_needs_no_verbs():
    memories, _ = split("new tap\nvet Monday 9am", default_kind="task")
    assert list(map(summary, memories)) == ["task", "appointment 03-15T09:00"]


def test_splitting_does_not_free_a_private_span():
    memories, remarks = split("vet Monday <private>scan Friday, lump Tuesday\nworry</private>")
    assert [memory["text"] for memory in memories] == ["vet Monday"]
    assert remarks == ["masked before saving: private"]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (" \n", "empty"),
        ("<private>all", "private"),
        ("a line\n" * 201, "over 200"),
        ("vet Monday; " * 201, "over 200"),
        ("x" * 32_001, "32,000 characters"),
    ],
    ids=range(5),
)
def test_refusals(text, reason):
    with pytest.raises(Refused, match=reason):
        split(text)


@settings(deadline=None, max_examples=300, derandomize=True)
@given(
    st.lists(
        st.sampled_from(["buy", "vet", "was", "Friday", "2pm", "every week", "on 4/5", "é", "but"])
        | st.sampled_from([", ", ",", ". ", "; ", "\n", "(", ")", '"', "todo:", "Mar 3", "?"]),
    )
)
def test_no_word_is_lost_or_moved(parts):
    text = " ".join(["so", *parts])
    kept = " ".join(memory["text"] for memory in split(text)[0])
    assert re.findall(r"\w+", kept) == re.findall(r"\w+", text)


def test_a_private_tag_that_splitting_takes_out_of_its_fence_hides_nothing():
    memories, _ = split("```\nwrite <private> before a secret\n```")
    assert "write <private > before a secret" in [each["text"] for each in memories]
