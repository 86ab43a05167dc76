"""Any text is a valid query, and filters apply before the cut."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from buffer.errors import Refused
from tests.sandbox import texts

TERMS = [
    *("src/app.py", "pre-commit", "can't", "host:8080", "C++", "3.12", "(retry", '"', "***"),
    *("db", "50%", "$HOME", "--dry-run", "NEAR(x)", "Đà Nẵng", "🎉", "ภาษาไทย"),
]


def top(box, query, **filters):
    return texts(box.call("search", query=query, **filters))[:1]


def test_punctuation_operators_and_other_scripts_find_their_notes(box):
    others = ["do not force push", "staging listens on 6543", "修复redis缓存过期问题", "C# too"]
    box.save(*(f"remember {term} well" for term in TERMS), *others)
    for term in TERMS:
        assert top(box, term) == [f"remember {term} well"]
    for query, note in {
        "DO NOT FORCE PUSH /": others[0],
        "which port does staging use": others[1],
        "缓存": others[2],
        "redis": others[2],
        "c#": others[3],
        "da nang": "remember Đà Nẵng well",
    }.items():
        assert top(box, query) == [note]
    assert box.search("")["verdict"] == "none"


def test_no_text_breaks_a_search(model_box):
    model_box.save("AND OR NOT", "a plain note from May 2023", {"text": "ls", "kind": "command"})
    pieces = [*TERMS, "AND", "NOT", "*", "^", "{a}:", "May", "31 Feb 2023", "last", "9999", "ago"]
    letters = st.characters(codec="utf-8", exclude_characters="\0")

    @settings(max_examples=200, derandomize=True, deadline=None, database=None)
    @given(st.lists(st.sampled_from(pieces) | st.text(letters, max_size=12), max_size=8))
    def search(words):
        answer = model_box.call("search", query=" ".join(words))
        assert answer["verdict"] in ("strong", "weak", "none")
        assert all("another language" in each for each in answer["notices"])

    model_box.call("drain")
    search()


def test_bad_parameters_are_refused_by_name(box):
    for cause, params in {
        "8 KiB": {"query": "x" * 8193},
        "from 1 to 100": {"limit": 101},
        "unknown kind": {"kind": "musing"},
        "01/02/2024": {"since": "01/02/2024"},
        "must be a string": {"query": 7},
    }.items():
        with pytest.raises(Refused, match=cause):
            box.call("search", **{"query": "x"} | params)


def test_each_filter_applies_before_the_cut_to_the_best(model_box):
    box, weaker = model_box, "Our queue backs up on Mondays"
    close = {
        "text": "The job queue runs on Redis",
        "project": "a",
        "at": "2024-01-01",
        "tags": ["many"],
    }
    box.save(*[close] * 4100)
    labels = {"project": "b", "kind": "fact", "agent": "codex", "thread": "t1", "source": "cron"}
    fields = {"text": weaker, "tags": ["ops"], "data": {"room": 4}, "at": "2025-01-01"}
    box.save(fields | labels, trust="confirmed")
    box.call("drain")
    filters = labels | {"tag": "OPS", "data": {"room": 4}, "since": "2024-06-01", "confirmed": True}
    for name, value in filters.items():
        assert texts(box.call("search", query=close["text"], **{name: value})) == [weaker]
        assert texts(box.call("recent", **{name: value})) == [weaker]
    assert texts(box.call("recent", tag="many", project="a", limit=2)) == [close["text"]] * 2
    assert texts(box.call("recent", tag="many", project="b")) == []
    assert weaker not in texts(box.call("search", query=weaker, until="2024-12-31"))


def test_the_past_is_listed_alike_before_and_after_the_first_search(box):
    box.start()
    box.save(*({"text": f"old {n}", "key": str(n), "at": f"202{n % 3}-01-01"} for n in range(7)))
    then = box.events()[-1]["time"]
    box.save(*({"text": f"new {n}", "key": str(n)} for n in range(7)))

    def pages():
        first = box.call("timeline", as_of=then, limit=4)
        return texts(first) + texts(box.call("timeline", as_of=then, before=first["older"]))

    expected = [f"old {n}" for n in (5, 2, 4, 1, 6, 3, 0)]
    assert pages() == expected
    box.call("search", query="old")
    assert pages() == expected


def test_the_end_of_a_long_text_is_found_by_meaning(model_box):
    filler = "The committee met and read the minutes of its last meeting aloud. " * 200
    long = f"{filler}Finally, the puppy was taken to the veterinarian for its shots."
    model_box.save(long, "The cat sleeps all day", "Milk needs a cold chain", filler)
    model_box.call("drain")
    assert top(model_box, "dog immunised at an animal clinic") == [long]
