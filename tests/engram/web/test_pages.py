"""What the pages say, without a script."""

import time
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import pytest

from buffer import clock, cycles
from engram.web.chart import chart
from engram.web.wording import excerpt
from tests.browser import Visitor
from tests.sandbox import eventually


@pytest.fixture
def person(box):
    return Visitor(box.call("ui", person=True)["url"])


def test_search_filters_and_paging(box, person):
    one_moment = {"at": "2024-03-01T10:00:00Z", "kind": "command", "project": "api"}
    jobs = [{"text": f"make job{n}", "agent": f"a{n % 70}", "tags": ["ci"]} for n in range(120)]
    box.save(*(job | one_moment for job in jobs))
    labels = {"project": "web", "tags": ["db"], "thread": "t1", "agent": "codex"}
    box.save({"text": "Postgres listens on 5433", **labels})
    (hidden,) = box.save("Postscript is hidden")
    box.call("forget", id=hidden["id"])

    for older in ("?project=api", "?tag=ci", "?until=2024-03-01"):
        seen = []
        while older:
            page = person.get(older)
            seen, older = seen + page.texts(".row .text"), page.link(".pager a")
        assert seen == [job["text"] for job in reversed(jobs)]
    for narrowing in ("agent=Codex", "tag=db", "kind=note", "thread=t1", "since=2024-03-02"):
        assert person.get(f"?{narrowing}").texts(".row .text") == ["Postgres listens on 5433"]
    assert person.get(confirmed="on").texts("h1") == ["Nothing matches these filters"]
    assert "No project is called" in person.get(project="nope").texts("main .note")[0]

    half_typed = person.get(q="pos")
    assert half_typed.texts(".verdict q") == ["postgres"]
    assert half_typed.texts("mark") == ["Postgres"]
    assert person.get(q="postgres", project="api").texts(".row") == []
    for finished in ("pos ", "postsc", "543", "zebra", '"pos* OR ('):
        assert person.get(q=finished).texts(".verdict b, .verdict q") == ["No match"]

    for page, status, cause in (
        ("?since=soon", 400, "soon"),
        ("?kind=novel&q=x", 400, "unknown kind"),
        ("?before=gone", 400, "not a place"),
        ("review?offset=-1", 400, "offset must be"),
        ("activity?span=ever", 400, "span must be"),
        ("memory/ffffffff", 404, "ffffffff"),
        ("cycles/nope", 404, "unknown cycle"),
    ):
        reply = person.get(page)
        assert (reply.status, cause in reply.texts("#cause, .bad:not([hidden])")[0]) == (
            status,
            True,
        )


def test_a_memory_shows_its_history_and_recalls_and_can_be_changed(box, person):
    (first,) = box.save("staging is on port 5432", agent="codex")
    box.call("search", query="staging port", asker="cursor")
    page = person.post("do/amend", id=first["id"], text="staging is on port 5433\r\nsince May")
    second = page.url.rpartition("/")[2]
    assert box.call("show", id=second)["text"] == "staging is on port 5433\nsince May"
    assert page.texts(".history del") == ["5432"]
    assert page.texts(".trace b, .trace q, .trace .evidence") == [
        "cursor",
        "staging port",
        "evidence",
    ]
    assert person.get(f"memory/{first['id'][:8]}").texts(".actions") == []
    stale = person.post("do/confirm", id=first["id"])
    assert (stale.status, "was replaced" in stale.html) == (400, True)

    assert "marked stale" in person.post("do/feedback", id=second, vote="stale").texts(".history b")
    assert person.post("do/forget", id=second).texts(".actions button") == ["Restore"]
    assert person.get().texts(".row") == []
    person.post("do/restore", id=second)
    assert len(person.get().texts(".row")) == 1
    assert person.get("audit").texts(".trace b") == ["unknown", "cursor"]  # browsing adds none
    assert person.get("audit", agent="cursor").texts(".hit span") == [
        *("staging is on port 5432", "evidence", "replaced")
    ]

    box.call("purge", id=second, person=True)
    for path in (f"memory/{second}", "audit", "", "activity"):
        reply = person.get(path)
        assert (reply.status, "staging" in reply.html, "codex" in reply.html) == (200, False, False)


def test_activity_counts_what_is_current_by_local_day(box, monkeypatch):
    monkeypatch.setenv("TZ", "UTC+8")
    midnight = datetime.combine(date.today() - timedelta(3), datetime.min.time(), UTC)
    midnight += timedelta(hours=8)
    early, late = (clock.stamp(midnight.timestamp() + seconds) for seconds in (-1, 0))
    kept, forgotten, replaced = box.save(*({"text": t, "at": late} for t in "abc"), agent="codex")
    box.save({"text": "ls", "kind": "command", "at": early}, agent="cursor")
    box.save({"text": "fleeting", "at": late, "ttl": "0.5s"}, agent="gemini-cli")
    box.call("drain")
    box.call("forget", id=forgotten["id"])
    box.call("confirm", id=kept["id"], person=True)
    box.save({"text": "d", "at": early, "replaces": replaced["id"]}, agent="codex")

    def counts(**params):
        found = box.call("activity", periods=7, **params)
        return {
            (author["agent"], period["since"]): count
            for author in found["authors"]
            for period, count in zip(found["periods"], author["counts"], strict=True)
            if count
        }

    day, before = str(midnight.date()), str(midnight.date() - timedelta(1))
    written = {("codex", day): 1, ("codex", before): 1}
    eventually(lambda: counts(deliberate=True) == written)
    assert counts() == written | {("cursor", before): 1}
    person = Visitor(box.call("ui", person=True)["url"])
    page = person.get("activity", span="year")
    assert page.texts("td") == ["codex", "2", "67%", "cursor", "1", "33%"]
    assert person.get("activity", until=before).texts("td.figure")[::2] == ["1", "1"]
    for edge in ("0001-01-01", "9999-12-31"):
        assert person.get("activity", until=edge, span="year").status in (200, 400)
        assert person.get(until=edge, since=edge).status in (200, 400)
    bar = person.get("activity").link("svg a")
    assert sorted(person.get(bar).texts(".row .text")) == ["d", "ls"]


def test_health_and_cycles(box, person):
    assert person.get("health").texts("h1 .badge") == ["ok"]
    (box.folder / ".zsh_history").write_text(f": {time.time():.0f}:0;make deploy\n")
    box.engram("scan", "zsh")
    Path(box.home.rejected).mkdir(parents=True, exist_ok=True)
    Path(box.home.rejected, "torn.jsonl").write_text("{")
    health = person.get("health")
    assert health.texts("h1 .badge") == ["degraded"]
    assert "0 waiting, 1 set aside" in health.texts(".tiles dd")
    source, _, _, files, stored = health.texts("td")
    assert (source, files, stored) == ("zsh", "1", "1")

    cycle = cycles.start(box.home, "nightly")
    cycles.put(box.home, cycle, "plan", {"steps": 2}, "planner")
    assert person.get("cycles").texts(".badge") == ["live"]
    cycles.end(box.home, cycle)
    assert person.get(person.get("cycles").link("td a")).texts(".text") == ['{"steps": 2}']
    (box.path / "cycles" / "aaaaaaaaaaaa.jsonl").write_text("torn\n")
    assert "is damaged" in person.get("cycles").html


def test_the_chart_fits_any_count_and_number_of_authors():
    for count in (1, 7, 41, 999_999):
        authors = [{"agent": str(number), "counts": [count, 0]} for number in range(9)]
        drawn = chart({"authors": authors, "periods": [{}, {}]})
        parts = drawn["bars"][0]["parts"]
        assert [part["count"] for part in parts] == [count] * 6 + [3 * count]
        assert 0 <= parts[-1]["y"] < 50


def test_an_excerpt_moves_to_the_match():
    before, marked, after = excerpt("filler " * 200 + "Retries back off", 100, "the retry (")
    assert (before[0], marked, after) == ("…", "Retries", " back off")


def test_forget_and_restore_count_what_was_derived(box, person):
    source, alone = (each["id"] for each in box.save("Use walrus", "Use tabs"))
    box.save(*({"text": text, "data": {"derived_from": [source]}} for text in "ab"))
    for action in ("do/forget", "do/restore"):
        assert "with 2 derived memories" in person.post(action, id=source).texts(".outcome")[0]
        assert "derived" not in person.post(action, id=alone).texts(".outcome")[0]
