import sys
import time
from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest

from buffer.dates.moments import moment_of
from buffer.dates.periods import period_in
from buffer.errors import Refused

NEW_YORK = ZoneInfo("America/New_York")
WEDNESDAY_NIGHT = datetime(2027, 3, 10, 21, 15, tzinfo=NEW_YORK)  # already Thursday in UTC


@pytest.fixture
def edges(monkeypatch):
    """What a text means to `--since` and to `--until`, on the clock in New York."""
    monkeypatch.setattr(time, "time", WEDNESDAY_NIGHT.timestamp)
    return lambda text: tuple(
        f"{datetime.fromtimestamp(moment_of(text, end, NEW_YORK), NEW_YORK):%F %R}"
        for end in (False, True)
    )


@pytest.mark.parametrize(
    ("spellings", "first", "last"),
    [
        (["today", "wednesday", "Wed", "10 March", "the 10th"], "2027-03-10", "2027-03-10"),
        (["yesterday", "tuesday", " Last  Tuesday "], "2027-03-09", "2027-03-09"),
        (["last wednesday", "March 3rd", "3/3"], "2027-03-03", "2027-03-03"),
        (["11 March"], "2026-03-11", "2026-03-11"),
        (["29 feb"], "2024-02-29", "2024-02-29"),
        (["31st"], "2027-01-31", "2027-01-31"),
        (["2026-05-13", "2026-5-13", "2026/05/13", "2026.05.13"], "2026-05-13", "2026-05-13"),
        (["13.5.2026", "13/05/2026", "5-13-2026", "13-May-2026"], "2026-05-13", "2026-05-13"),
        (["13 May 2026", "Wednesday, May 13, 2026"], "2026-05-13", "2026-05-13"),
        (["May 2023", "in may 2023"], "2023-05-01", "2023-05-31"),
        (["may"], "2026-05-01", "2026-05-31"),
        (["last week"], "2027-03-01", "2027-03-07"),
        (["past week"], "2027-03-01", "2027-03-10"),
        (["this month", "march"], "2027-03-01", "2027-03-31"),
        (["last year", "2026", "during 2026"], "2026-01-01", "2026-12-31"),
    ],
    ids=str,
)
def test_days_are_the_latest_such_and_are_covered_whole(edges, spellings, first, last):
    for text in spellings:
        assert edges(text) == (f"{first} 00:00", f"{last} 23:59"), text


@pytest.mark.parametrize(
    ("spellings", "expected"),
    [
        (["2d", "2 days ago", "two days ago", "48h"], "2027-03-08 21:15"),
        (["an hour ago", "60m"], "2027-03-10 20:15"),
        (["a month ago", "1mo"], "2027-02-08 21:15"),
        (["2pm", "today at 14:00", "wednesday 2pm"], "2027-03-10 14:00"),
        (["10pm", "yesterday 22:00", "last night at 10", "1d ago 10pm"], "2027-03-09 22:00"),
        (["wednesday 10pm"], "2027-03-03 22:00"),
        (["2026/5/8 3:05", "May 8, 2026, 3:05:00 AM", "2026-05-08 3:5"], "2026-05-08 03:05"),
        (["Fri, 08 May 2026 13:56:00 +0200", "8 May 2026 11:56:00 GMT"], "2026-05-08 07:56"),
        (["2026-05-08T11:56:00Z", 1778241360, "1778241360000"], "2026-05-08 07:56"),
        (["1 Nov 2026 01:30"], "2026-11-01 01:30"),  # it came twice
    ],
    ids=str,
)
def test_a_moment_is_the_same_at_either_end(edges, spellings, expected):
    for text in spellings:
        assert edges(text) == (expected, expected), text


def test_a_part_of_a_day_is_not_taken_for_all_of_it(edges):
    assert edges("this afternoon") == ("2027-03-10 12:00", "2027-03-10 17:59")
    assert edges("last night") == ("2027-03-09 17:00", "2027-03-10 05:59")


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("01/02/2026", "Fri 2026-01-02 or Sun 2026-02-01"),
        ("8/5/26", "which number is the year"),
        ("yesterday 3:30", "3:30am or 3:30pm"),
        ("last week at 2pm", "no single day"),
        ("friday 9 march", "that date is Tue 2027-03-09"),
        *((text, "not a time") for text in ("", "soon", "31 June", "2026-13-01", "-3d", "5")),
    ],
)
def test_what_is_unclear_is_refused_with_the_reason(edges, text, reason):
    with pytest.raises(Refused, match=reason):
        edges(text)


@pytest.mark.parametrize("words", ["last Tuesday", "in May 2023", "last week", "8 May 2026"])
def test_a_question_and_a_filter_mean_the_same_days(words):
    period = period_in(f"what broke {words}?", date.today(), date.today())
    assert (period.start, period.end) == (moment_of(words, False), round(moment_of(words, True)))


def test_filters_on_the_command_line_take_phrases(box):
    for text, at in (("old", "2023-05-20"), ("recent", "3d"), ("new", "an hour ago")):
        box.emit(text, "--at", at)

    def found(*filters):
        return [hit["text"] for hit in box.json("recent", *filters)["hits"]]

    assert found("--since", "two days ago") == ["new"]
    assert found("--since", "May 2023", "--until", "May 2023") == ["old"]
    assert found("--since", "last week") == ["new", "recent"]


def test_the_usual_spellings_load_no_grammar(box):
    probe = (
        "import sys; before = set(sys.modules); from buffer.dates import parse_time; "
        "[*map(parse_time, ['3d', '2 days ago', '2026-05-08', '2026-05-08T13:56:00Z'])]; "
        "print(sorted({'re', 'typing', 'buffer.dates.grammar'} & set(sys.modules) - before))"
    )
    assert box.run(sys.executable, "-c", probe).stdout == "[]\n"
