import calendar
from datetime import date, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from buffer.dates.due_dates import parse_due, parse_every, resolved
from buffer.dates.schedule import schedule_in, written
from buffer.errors import Refused

NEW_YORK = ZoneInfo("America/New_York")
# Already Thursday in UTC. The clocks go forward on Sunday the 14th, and back on 7 November.
WEDNESDAY_NIGHT = datetime(2027, 3, 10, 21, 15, tzinfo=NEW_YORK).timestamp()


def due(text, now=WEDNESDAY_NIGHT):
    return written(parse_due(text, now, NEW_YORK))


@pytest.mark.parametrize(
    ("spellings", "expected"),
    [
        (["today", "tonight", "wednesday", "10 March", "the 10th"], "2027-03-10"),
        (["tomorrow", " TOMORROW ", "thurs", "1d", "in a day", "by Thursday."], "2027-03-11"),
        (["tmrw", "tomorrow morning", "thursday night"], "2027-03-11"),
        (["thu at 14", "tomorrow at 2 in the afternoon"], "2027-03-11T14:00:00-05:00"),
        (["saturday", "this Sat", "on sat", "in 3 days", "+3d", "3 days from now"], "2027-03-13"),
        (["13 March", "Mar 13th", "March 13, 2027", "13th of march", "13-Mar-2027"], "2027-03-13"),
        (["13/3", "3/13", "13/03/2027", "3-13-2027", "2027/3/13", "20270313"], "2027-03-13"),
        (["Sat, 13 Mar 2027", "saturday the 13th", date(2027, 3, 13)], "2027-03-13"),
        (["next tuesday", "tue"], "2027-03-16"),
        (["next wednesday", "1w", "in one week"], "2027-03-17"),
        (["1.4.2027", "2027-04-01", "2027/04/01", "the 1st"], "2027-04-01"),
        (["4/4", "04/04/2027"], "2027-04-04"),
        (["end of the month", "31st"], "2027-03-31"),
        (["sept 5", "5 Sep"], "2027-09-05"),
        (["5 jan", "jan 5 2028"], "2028-01-05"),
        (["29 feb"], "2028-02-29"),
        (["1 March 2027"], "2027-03-01"),
        (["yesterday", "last tuesday", "a day ago"], "2027-03-09"),
        (["tomorrow 2pm", "2 p.m. tomorrow", "Thu at 14:00", "2pm"], "2027-03-11T14:00:00-05:00"),
        (["tonight 9:30", "21:30", "9.30pm", "in 15 min"], "2027-03-10T21:30:00-05:00"),
        (["tuesday 2pm", "2027-03-16 14:00", "March 16, 2PM"], "2027-03-16T14:00:00-04:00"),
        (["wednesday noon", "in 7 days at 12pm"], "2027-03-17T12:00:00-04:00"),
        (["friday 12am"], "2027-03-12T00:00:00-05:00"),
        (["friday 07:30", "fri 7:30am"], "2027-03-12T07:30:00-05:00"),
        (["2027-11-07T01:30-05:00"], "2027-11-07T01:30:00-05:00"),
    ],
    ids=str,
)
def test_dates_are_read_in_the_writers_zone(spellings, expected):
    for text in spellings:
        understood = parse_due(text, WEDNESDAY_NIGHT, NEW_YORK)
        assert written(understood) == expected or understood == datetime.fromisoformat(expected), (
            text
        )
        assert isinstance(understood, datetime) == ("T" in expected), text


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("04/05", "Mon 2027-04-05 or Tue 2027-05-04"),
        ("01/02/2028", "Sun 2028-01-02 or Tue 2028-02-01"),
        ("13/03/27", "which number is the year"),
        ("next friday", "Fri 2027-03-12 or Fri 2027-03-19"),
        ("next sunday", "could be"),
        ("8 march", "Mon 2027-03-08 or Wed 2028-03-08"),
        ("friday at 3", "which 3 o'clock"),
        ("friday 3:30", "3:30am or 3:30pm"),
        ("friday midnight", "start or the end"),
        ("tonight at 12:30", "start or the end"),
        ("3m", "minutes or months"),
        ("next week", "no single day"),
        ("april", "no single day"),
        ("may 2028", "no single day"),
        ("friday 13 march", "that date is Sat 2027-03-13"),
        ("sunday 2:30am", "the clocks skip 02:30"),
        ("2027-11-07 01:30", "comes twice"),
        ("9999-12-31", "out of range"),
        *(
            (text, "not a date")
            for text in (
                *("30 feb", "2027-02-30", "31 april", "march 45", "32nd", "13/13", "0/5", "5"),
                *("2027", "soon", "13am", "friday 25:00", "2pm EST", "friday 2pm 3pm", "-3d"),
                *("2027/13/01", "29 feb 2027", "morgen", "x" * 100_000),
            )
        ),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_unclear_is_refused_with_the_reason(text, reason):
    with pytest.raises(Refused, match=reason):
        due(text)


@settings(deadline=None, max_examples=300, derandomize=True)
@given(
    st.lists(
        st.sampled_from(["next", "fri", "mar", "at", "in", "pm", "am", "days", "y", "the", "th"])
        | st.sampled_from(["/", ":", "-", ".", " ", " ", "٣", "t", "z", "+"])
        | st.integers(0, 99_999).map(str),
        max_size=7,
    )
)
def test_any_text_gives_a_date_that_can_be_stored_or_a_refusal(parts):
    try:
        data = resolved({"due": "".join(parts), "zone": "America/New_York"}, WEDNESDAY_NIGHT)
    except Refused:
        return
    assert schedule_in(data).fields() == data == resolved(data, 0)


def test_every_day_of_a_leap_year_is_read_as_itself():
    for day in (date(2028, 1, 1) + timedelta(days=count) for count in range(366)):
        for spelling in ("%d %b %Y", "%B %d, %Y", "%d.%m.%Y", "%Y/%m/%d", "%a %d %b %Y"):
            assert due(day.strftime(spelling)) == day.isoformat()


@pytest.mark.parametrize(
    ("spellings", "expected"),
    [
        (["90d", "90 days", "Every 90 Days"], "90d"),
        (["2w", "other week", "fortnightly", "two weeks", "other friday"], "2w"),
        (["month", "monthly", "1mo"], "1mo"),
        (["year", "annually"], "1y"),
        (["weekdays"], "weekday"),
    ],
)
def test_repeats(spellings, expected):
    assert {parse_every(text)[0] for text in spellings} == {expected}


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"every": "3m"}, "minutes or months"),
        ({"every": "biweekly"}, "could be"),
        ({"every": "0d"}, "out of range"),
        ({"every": "8h"}, "out of range"),
        ({"every": "500y"}, "out of range"),
        ({"every": "90"}, "not a repeat"),
        ({"every": "friday", "due": "tomorrow"}, "does not fit"),
        ({"due": "friday", "first": "call ahead"}, "rename it"),
        ({"due": "2pm", "zone": "Mars/Olympus"}, "not a time zone"),
        ({"due": "2pm", "zone": "../../etc/passwd"}, "not a time zone"),
    ],
)
def test_bad_schedules(fields, reason):
    with pytest.raises(Refused, match=reason):
        resolved({"zone": "America/New_York"} | fields, WEDNESDAY_NIGHT)


def repeats(first, every, count, zone="America/New_York"):
    """Each goes through its stored form, and is read in another zone, as by a daemon."""
    data, found = resolved({"due": first, "every": every, "zone": zone}, WEDNESDAY_NIGHT), []
    for _ in range(count):
        data = schedule_in(data).after(0, ZoneInfo("Asia/Tokyo")).fields()
        found.append(data["due"])
    return found


def test_a_short_month_moves_no_later_repeat():
    assert repeats("2027-12-31", "1mo", 12) == [
        f"2028-{month:02}-{calendar.monthrange(2028, month)[1]}" for month in range(1, 13)
    ]
    assert repeats("2028-02-29", "1y", 4)[::3] == ["2029-02-28", "2032-02-29"]


def test_a_repeat_keeps_its_time_of_day_when_the_clocks_change():
    assert repeats("saturday 2:30am", "1d", 2) == [
        "2027-03-14T03:30:00-04:00",
        "2027-03-15T02:30:00-04:00",
    ]
    assert repeats("6 nov 1:30am", "1d", 2) == [
        "2027-11-07T01:30:00-04:00",
        "2027-11-08T01:30:00-05:00",
    ]
    year = [datetime.fromisoformat(each) for each in repeats("fri 9am", "1w", 52, "Europe/Berlin")]
    assert {(each.weekday(), each.hour) for each in year} == {(4, 9)}
    assert {(b - a).total_seconds() / 3600 for a, b in pairwise(year)} == {167, 168, 169}


def test_weekdays_skip_the_weekend():
    assert repeats("thursday", "weekday", 2) == ["2027-03-12", "2027-03-15"]
    assert resolved({"due": "2027-03-13", "every": "weekday"}, 0)["due"] == "2027-03-15"


@pytest.mark.parametrize("every", ["1d", "90d", "2w", "1mo", "1y", "weekday"])
@pytest.mark.parametrize("first", ["2020-01-31", "2020-01-31T23:30"])
def test_missed_repeats_are_skipped_exactly(first, every):
    stepped = late = schedule_in(
        resolved({"due": first, "every": every, "zone": "America/New_York"}, 0)
    )
    while stepped.starts(NEW_YORK) <= WEDNESDAY_NIGHT:
        stepped = stepped.after(0, NEW_YORK)
    assert late.after(WEDNESDAY_NIGHT, NEW_YORK).due == stepped.due
