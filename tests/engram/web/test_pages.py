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

TYPING = {"Engram-Glance": "typing"}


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
            seen, older = seen + page.texts(".row .text"), page.link("[rel=next]")
        assert seen == [job["text"] for job in reversed(jobs)]
        page = person.get(page.link("[rel=prev]"))
        assert page.texts(".row .text") == seen[50:100]
        page = person.get(page.link("[rel=prev]"))
        assert (page.texts(".row .text"), page.link("[rel=prev]")) == (seen[:50], None)
    older = person.get(project="api").link("[rel=next]")
    box.call("purge", id=person.get(project="api").links(".row")[-1][-32:], person=True)
    assert person.get(older).texts(".row .text") == seen[50:100]

    best = person.get(q="make ")
    assert (len(best.texts(".row")), best.texts(".pager a")) == (20, ["Show up to 100"])
    assert len(person.get(best.link(".pager a")).texts(".row")) == 100
    for narrowing in ("agent=Codex", "tag=db", "kind=note", "thread=t1", "since=2024-03-02"):
        assert person.get(f"?{narrowing}").texts(".row .text") == ["Postgres listens on 5433"]
    assert person.get(confirmed="on").texts("h1") == ["Nothing matches these filters"]
    assert "No project is called" in person.get(project="nope").texts("main .note")[0]

    half_typed = person.get(q="pos", headers=TYPING)
    assert person.get(q="pos").texts(".verdict b, .verdict q") == ["No match"]  # after Enter
    assert half_typed.texts(".verdict q") == ["postgres"]
    assert half_typed.texts("mark") == ["Postgres"]
    assert person.get(q="postgres", project="api").texts(".row") == []
    for finished in ("pos ", "postsc", "543", "zebra", '"pos* OR ('):
        assert person.get(q=finished, headers=TYPING).texts(".verdict b, .verdict q") == [
            "No match"
        ]

    for page, status, cause in (
        ("?since=soon", 400, "soon"),
        ("?kind=novel&q=x", 400, "unknown kind"),
        ("?before=gone", 400, "not a place"),
        ("audit?memory=zz", 400, "zz"),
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
    shown = person.get(f"memory/{first['id']}")
    page = person.press(shown, "Save", text="staging is on port 5433\nsince May")
    second = page.url.rpartition("/")[2]
    assert box.call("show", id=second)["text"] == "staging is on port 5433\nsince May"
    assert page.texts(".history del") == ["5432"]
    assert page.texts(".trace b, .trace q, .trace .evidence") == [
        "cursor",
        "staging port",
        "evidence",
    ]
    assert person.get(f"memory/{first['id'][:8]}").texts(".actions") == []
    stale = person.press(shown, "Forget")
    assert stale.status == 409
    assert person.get(stale.link("#cause a")).texts(".eyebrow .id") == [second[:8]]

    page = person.press(page, "stale")
    assert "marked stale" in page.texts(".history b")
    then = person.get(page.links(".as-of")[-1])
    assert then.texts(".row .text") == ["staging is on port 5432"]
    assert person.press(page, "Forget").texts(".actions button") == ["Restore"]
    assert person.get().texts(".row") == []
    (found,) = person.get(forgotten="on").links(".row")
    assert person.get(forgotten="on", q="staging").links(".row") == [found]
    person.press(person.get(found), "Restore")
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
    monkeypatch.setenv("TZ", "UTC+7:45")
    midnight = datetime.combine(date.today() - timedelta(3), datetime.min.time(), UTC)
    midnight += timedelta(hours=7, minutes=45)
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
    box.save({"text": "pwd", "kind": "command", "at": early}, agent="codex")

    def behind_bars(**query):
        bars = person.get("activity", **query).links("svg a")
        return [person.get(bar).texts(".row .text") for bar in bars]

    assert behind_bars() == [["pwd", "d"], ["ls"], ["a"]]
    assert behind_bars(deliberate="on") == [["d"], ["a"]]


def test_health_and_cycles(box, person):
    assert person.get("health").texts("h1 .badge") == ["ok"]
    (box.folder / ".zsh_history").write_text(f": {time.time():.0f}:0;make deploy\n")
    box.engram("scan", "zsh")
    Path(box.home.rejected).mkdir(parents=True, exist_ok=True)
    Path(box.home.rejected, "torn.jsonl").write_text("{")
    Path(box.home.rejected, "torn.jsonl.reason").write_text("line 1 is not valid JSON\n")
    box.engram("scan", "zsh")
    health = person.get("health")
    (said,) = health.texts("main .note")
    assert "torn.jsonl was set aside: line 1 is not valid JSON" in said
    assert health.texts("h1 .badge") == ["degraded"]
    assert "0 waiting, 1 set aside" in health.texts(".tiles dd")
    source, _, _, *figures = health.texts("td")
    assert (source, figures) == ("zsh", ["1", "0", "1"])

    cycle = cycles.start(box.home, "nightly")
    cycles.put(box.home, cycle, "plan", {"steps": 2}, "planner")
    for value in ([[1, 2], [3]], [], "", "x" * 2500 + "end"):
        cycles.put(box.home, cycle, "result", value, "worker")
    shown = person.get(f"cycles/{cycle}")
    assert shown.texts(".text")[1:] == ['""', "[]", "[[1, 2], [3]]", '{"steps": 2}']
    assert person.get(shown.link(".meta a")).texts(".text") == ["x" * 2500 + "end"]
    assert person.get("cycles").texts(".badge") == ["live"]
    cycles.end(box.home, cycle)
    assert person.get(person.get("cycles").link("td a")).texts(".text") == shown.texts(".text")
    (box.path / "cycles" / "aaaaaaaaaaaa.jsonl").write_text("torn\n")
    assert "is damaged" in person.get("cycles").html


def test_the_chart_fits_any_count_and_number_of_authors():
    for count in (1, 7, 41, 999_999):
        authors = [{"agent": str(number), "counts": [count, 0]} for number in range(9)]
        drawn = chart({"authors": authors, "periods": [{}, {}]})
        parts = drawn["bars"][0]["parts"]
        assert [part["count"] for part in parts] == [count] * 6 + [3 * count]
        assert [part["authors"] for part in parts[-2:]] == [["5"], ["6", "7", "8"]]
        assert 0 <= parts[-1]["y"] < 50


def test_an_excerpt_moves_to_the_match():
    before, marked, after = excerpt("filler " * 200 + "Retries back off", 100, "the retry (")
    assert (before[0], marked, after) == ("…", "Retries", " back off")


def test_forget_and_restore_count_what_was_derived(box, person):
    source, alone = (each["id"] for each in box.save("Use walrus", "Use tabs"))
    box.save(*({"text": text, "data": {"derived_from": [source]}} for text in "ab"))
    for action in ("Forget", "Restore"):
        outcomes = [person.press(person.get(f"memory/{id_}"), action) for id_ in (source, alone)]
        assert "with 2 derived memories" in outcomes[0].texts(".outcome")[0]
        assert "derived" not in outcomes[1].texts(".outcome")[0]


def test_a_hit_is_forgotten_and_restored_with_the_repeats_that_were_shown(box, person):
    command = {"text": "make deploy", "kind": "command"}
    box.save(command, command, command, "make deploy")
    shown = person.get(person.get(q="deploy", kind="command").link(".row"))
    (later,) = box.save(command)
    gone = person.press(shown, "Forget all 3")
    assert "with 2 repeats" in gone.texts(".outcome")[0]
    assert person.press(shown, "Forget all 3").status == 409
    left = box.call("recent")["hits"]
    assert [(hit["kind"], hit["id"] == later["id"]) for hit in left] == [
        ("command", True),
        ("note", False),
    ]
    back = person.press(gone, "Restore all 3")
    person.press(back, "Forget only this one")
    assert "×3" in person.get(q="deploy", kind="command").texts(".meta span")


def test_the_edit_form_has_every_field_and_changes_only_what_was_typed(box, person):
    decision = {"text": "Use Mongo", "kind": "decision", "why": "web scale", "tags": ["a,b"]}
    task = {"text": "call the bank", "due": "2031-01-07T10:00", "at": "2024-03-01"}
    ids = [each["id"] for each in box.save(decision | {"rejected": "SQL"}, task, agent="codex")]
    decision, task = (person.get(f"memory/{id_}") for id_ in ids)

    before = len(box.events())
    for page in (decision, task):
        assert "same as before" in person.press(page, "Save").texts("#cause")[0]
    assert len(box.events()) == before

    person.press(decision, "Save", text="Use Postgres", why="joins", rejected="Mongo\n\nMySQL")
    now = box.call("show", id=ids[0])
    assert (now["data"], now["tags"]) == ({"why": "joins", "rejected": ["Mongo", "MySQL"]}, ["a,b"])
    assert len(box.call("recent", tag="ruling")["hits"]) == 1

    edited = person.press(task, "Save", due="9 Jan 2031 2pm", tags="money, #home")
    assert any("first written by codex" in each for each in edited.texts(".lead .meta span"))
    row = person.get(kind="task").texts(".row .meta span")
    assert row[:5] == ["user", "edited", "due 9 Jan 2031, 14:00", "#money", "#home"]


def test_review_shows_what_is_written_meanwhile_and_refuses_a_stale_ruling(box, person):
    box.save("use yarn", "use tabs", agent="codex")
    page = person.press(person.get("review"), "Skip")
    (new,) = box.save("use spaces", agent="cursor")
    page = person.press(page, "Skip")
    assert page.texts(".lead .text") == ["use spaces"]
    box.call("feedback", id=new["id"], vote="wrong", note="it is Go", asker="codex")
    refused = person.press(page, "Confirm")
    page = person.get(refused.link("#cause a"))
    assert (refused.status, page.texts("main .note")) == (409, ["codex says wrong: it is Go"])
    assert person.press(page, "Back").texts(".eyebrow")[0].startswith("2 of 3")
    page = person.press(person.press(person.get("review"), "Confirm"), "Skip")
    assert page.texts(".empty p") == ["2 that you skipped will wait."]
    assert person.press(page, "Start again").texts(".lead .text") == ["use tabs"]


def test_the_audit_pages_lose_no_recall(box, person):
    (saved,) = box.save("staging is on port 5432")
    queries = [f"staging {number}" for number in range(77)]
    for query in queries:
        box.call("search", query=query, asker="codex")
    for start in ("audit", f"audit?memory={saved['id']}"):
        pages = [person.get(start)]
        while older := pages[-1].link("[rel=next]"):
            pages.append(person.get(older))
        assert [query for page in pages for query in page.texts("q")] == queries[::-1]
        back = [person.get(page.link("[rel=prev]")) for page in pages[1:]]
        assert [page.texts("q") for page in back] == [page.texts("q") for page in pages[:-1]]
        assert back[0].link("[rel=prev]") is None


def test_a_hit_opens_its_conversation_in_order_at_the_passage(box, person):
    said = [f"Q: question {n}\n\nA: answer {n}" for n in range(150)]
    said[20] = "Q: why so slow?\n\nA: Let me look.\n\nQ (correcting): try the walrus cache"
    turn = {"kind": "exchange", "thread": "T1", "at": "2024-03-01T10:00:00Z"}
    box.save(*({"text": text, **turn} for text in said), agent="codex")
    box.save({"text": "Q: elsewhere", **turn, "thread": "T2"})
    page = person.get(person.get(q="walrus").link(".row"))
    assert page.texts(".found b") == ["You", "codex", "You, correcting"]
    assert "walrus" in page.texts("mark#found")[0]
    asked = page.texts(".person .text")
    assert (asked[:2], asked[20], len(asked)) == (["question 0", "question 1"], "why so slow?", 121)
    assert person.get(page.link(".pager a")).texts(".person .text")[-1] == "question 149"


def test_health_names_a_bad_setting_once_and_follows_what_is_mended(box, person):
    def problems():
        return person.get("health").texts("main .note")

    sound = (box.path / "config.toml").read_text()
    box.configure(f'{sound}\n[audit]\nkeep = "soon"')
    eventually(lambda: "trace-expiry failed" in Path(box.home.daemon_log).read_text())
    (said,) = problems()
    assert "config.toml: [audit] keep: 'soon'" in said
    box.configure(sound)
    eventually(lambda: problems() == [])

    broken = box.folder / ".local/share/atuin/history.db"
    broken.parent.mkdir(parents=True)
    broken.write_text("not a database " * 100)
    box.engram("scan", "atuin", code=None)
    assert person.get("health").texts("td .badge") == ["1 failed"]
    box.engram("scan", "--off", "atuin")
    assert (person.get("health").texts("td .badge"), problems()) == (["off"], [])


def test_a_note_says_that_it_may_be_outdated_or_that_its_file_is_gone(box, person):
    shop = box.repository("shop", remote="https://example.com/acme/shop")
    (shop / "db.py").write_text("pool = 5\n")
    box.emit("The pool is set here", "--file", "db.py", cwd=shop)
    box.save({"text": "make", "kind": "command", "project": "shop", "data": {"cwd": str(shop)}})
    (note,) = box.call("recent", kind=["note"], all_projects=True)["hits"]
    pages = ("?kind=note", "?q=pool", f"memory/{note['id']}")
    assert [person.get(each).texts(".meta .due") for each in pages] == [[]] * 3
    assert person.get(pages[2]).texts(".fields dt") == ["files"]
    (shop / "db.py").unlink()
    assert [person.get(each).texts(".meta .due") for each in pages] == [["db.py is gone"]] * 3

    box.save("Deploys happen on Tuesdays")
    mark = f"possibly outdated by {box.save('Deploys happen on Thursdays')[0]['id'][:8]}"
    eventually(lambda: mark in person.get(q="deploys").texts(".meta .due"))
    assert mark in person.get(kind="note").texts(".meta .due")
