import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from buffer import spool
from buffer.api.filters import Filters
from buffer.errors import Refused
from buffer.events import new_event
from engram.recall.due import due_items
from engram.recall.reader import Reader
from engram.recall.selection import Selection
from tests.sandbox import texts

EAST, WEST = "Pacific/Kiritimati", "Etc/GMT+12"  # never on the same date


@pytest.fixture(autouse=True)
def _away_from_midnight():
    """These tests name days by the clock, and midnight in their zones falls on the hour."""
    if (left := 3600 - time.time() % 3600) < 20 and time.gmtime().tm_hour in (9, 11, 23):
        time.sleep(left)


def day(offset, zone="UTC"):
    return (datetime.now(ZoneInfo(zone)).date() + timedelta(days=offset)).isoformat()


def task(text, due=None, **fields):
    return {"text": text, "kind": "task", "due": due, **fields}


def appointment(text, due, **fields):
    return task(text, due, kind="appointment", **fields)


def test_one_memory_answers_both_the_agenda_and_a_search(box):
    done = box.run("emit", "Change the furnace filter", "--due", "2090-01-07", "--every", "90 days")
    assert done.stdout.endswith(", due Sat 2090-01-07, every 90d\n")
    (item,) = box.json("agenda")["hits"]
    assert (item["kind"], item["due"], item["all_day"]) == ("task", "2090-01-07T00:00:00Z", True)
    assert item["data"] == {"due": "2090-01-07", "every": "90d"}
    assert box.search("what did I say about the furnace?")["hits"][0]["id"] == item["id"]
    assert box.engram("agenda").stdout.split("\t")[:2] == [item["id"][:8], item["when"]]


def test_the_agenda_is_in_order_and_bounded_as_asked(box):
    box.save(
        task("some day"),
        task("later", day(30)),
        appointment("dentist", f"{day(2)} 14:00"),
        task("bins", day(2)),
        task("late", day(-3)),
        task("now", day(0)),
        appointment("missed", f"{day(-1)} 09:00"),
        appointment("weekly", f"{day(-18)} 10:00", every="1w"),
        {"text": "a fact", "kind": "fact", "data": {"due": day(1)}},
    )
    answer = box.json("agenda")
    assert texts(answer) == ["late", "now", "bins", "dentist", "weekly", "later", "some day"]
    assert [item["text"] for item in answer["hits"] if item["overdue"]] == ["late"]
    assert answer["hits"][4]["due"] == f"{day(3)}T10:00:00Z"
    assert texts(box.json("agenda", "--until", "2d")) == ["late", "now", "bins", "dentist"]
    assert texts(box.json("agenda", "--on", day(2))) == ["bins", "dentist"]
    assert texts(box.call("agenda", on=day(10))) == ["weekly"]
    assert texts(box.call("agenda", kind="appointment")) == ["dentist", "weekly"]
    assert "5 more" in box.engram("agenda", "-n", "2").stderr
    assert "could be" in box.engram("agenda", "--until", "01/02/2090", code=1).stderr
    shown = box.at_terminal("engram", "agenda", env={"NO_COLOR": "1"}).stdout
    assert shown.index("Overdue") < shown.index("(today)") < shown.index("14:00  dentist")


def test_it_keeps_to_the_project_and_says_what_it_left_out(box):
    shop = box.repository("shop")
    box.emit("ship it", "--due", "2d", cwd=shop)
    box.save(task("bins", day(1)), task("blog post", day(1), project="blog"))
    here = box.json("agenda", cwd=shop)
    assert texts(here) == ["bins", "ship it"]
    assert "Other projects have 1 more" in here["notices"][0]
    assert len(box.json("agenda", "--all-projects", cwd=shop)["hits"]) == 3
    sealed = box.call("agenda", project="shop", only_project=True)
    assert (texts(sealed), sealed["notices"]) == (["ship it"], [])


def test_a_buffered_tomorrow_is_the_writers_whatever_the_daemons_zone(box):
    east = {"TZ": EAST}
    saved = box.emit("bins", "--due", "tomorrow", env=east)
    box.emit("vet", "--kind", "appointment", "--due", "tomorrow 9am", "--every", "1w", env=east)
    assert (saved["status"], saved["due"]) == ("buffered", day(1, EAST))
    assert box.files_holding("tomorrow") == []
    box.engram("start", env={"TZ": WEST})
    bins, vet = box.json("agenda", "--on", "tomorrow", env=east)["hits"]
    assert bins["due"] == f"{day(0, EAST)}T10:00:00Z"
    assert vet["when"].endswith(f"{day(1, EAST)} 09:00, every 1w")
    assert box.json("done", vet["id"], env={"TZ": WEST})["due"] == f"{day(8, EAST)}T09:00:00+14:00"


def test_a_zone_without_a_name_still_gives_local_time(box):
    rule = {"TZ": "EST5EDT,M3.2.0,M11.1.0"}
    assert box.emit("x", "--due", "2090-07-01 2pm", env=rule)["due"] == "2090-07-01T14:00:00-04:00"
    assert box.emit("y", "--due", "2090-01-01 2pm", env=rule)["due"] == "2090-01-01T14:00:00-05:00"
    assert texts(box.json("agenda", env=rule)) == ["y", "x"]


def test_facts_are_filtered_by_their_fields(box):
    box.emit("Furnace filter", "--kind", "fact", "--data", "room=Basement", "--data", "zone=north")
    box.emit("Fridge filter", "--kind", "fact", "--data", "room=kitchen", "--data", "due=soon")
    (hit,) = box.search("filter", "--data", "room=basement")["hits"]
    assert hit["data"] == {"room": "Basement", "zone": "north"}
    assert box.call("agenda")["hits"] == []


def test_done_closes_a_task_which_stays_findable_and_can_be_reopened(box):
    (saved,) = box.save(task("renew passport", tags=["id"], project="home", data={"fee": 90}))
    assert box.engram("done", saved["id"][:8]).stdout.endswith(" renew passport\n")
    assert box.call("agenda")["hits"] == []
    (hit,) = box.search("passport")["hits"]
    assert (hit["tags"], hit["project"], hit["data"]["fee"]) == (["id"], "home", 90)
    assert hit["data"]["done"].startswith(day(0))
    assert box.call("done", id=saved["id"])["note"] == "it was done already"
    assert box.json("done", "--last", "--undo")["status"] == "reopened"
    assert box.call("agenda")["hits"][0]["data"] == {"fee": 90}


def test_a_repeating_task_moves_on_past_what_was_missed(box):
    late, rent = box.save(
        task("filter", day(-100), every="90d"), task("rent", "2090-01-31", every="1mo")
    )
    assert box.call("done", id=late["id"])["due"] == day(80)
    assert "next due Tue 2090-02-28" in box.engram("done", rent["id"]).stdout
    box.engram("edit", rent["id"], "pay the rent")
    assert box.call("done", id=rent["id"])["due"] == "2090-03-31"
    undone = [box.call("done", id=rent["id"], undo=True)["due"] for _ in range(2)]
    assert undone == ["2090-02-28", "2090-01-31"]
    assert texts(box.call("agenda")) == ["filter", "pay the rent"]


def test_ticks_at_the_same_moment_do_not_double_a_task(box):
    box.start()
    (saved,) = box.save(task("water", "2090-01-01", every="1d"))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: box.call("done", id=saved["id"]), range(4)))
    assert [item["data"]["due"] for item in box.call("agenda")["hits"]] == ["2090-01-05"]


def test_an_agent_only_proposes_that_a_persons_task_is_done(box):
    mine, other = box.save(task("sign the lease"), task("pay"), trust="confirmed", agent="user")
    first, again = (box.call("done", id=mine["id"], asker="codex") for _ in range(2))
    assert (first["status"], again["id"]) == ("proposed", first["id"])
    assert texts(box.call("agenda")) == ["sign the lease", "pay"]
    ticked = box.call("done", id=mine["id"], person=True)
    memory = box.call("show", id=ticked["id"])
    assert (memory["trust"], memory["data"]["done_by"]) == ("confirmed", "user")
    assert "proposals" not in memory
    box.call("confirm", id=box.call("done", id=other["id"], asker="codex")["id"], person=True)
    assert box.call("agenda")["hits"] == []


def test_a_persons_tick_does_not_confirm_an_agents_words(box):
    (saved,) = box.save(task("run the script"), agent="codex")
    memory = box.call("show", id=box.call("done", id=saved["id"], person=True)["id"])
    assert (memory["trust"], memory["agent"], memory["state"]) == ("evidence", "codex", "current")


def test_done_refuses_what_is_not_an_open_task(box):
    note, hidden, fresh = box.save("a note", task("hidden"), task("fresh"))
    box.call("forget", id=hidden["id"])
    for params, reason in [
        ({"id": note["id"]}, "is a note"),
        ({"id": hidden["id"]}, "is forgotten"),
        ({"id": fresh["id"], "undo": True}, "has not been done"),
    ]:
        with pytest.raises(Refused, match=reason):
            box.call("done", **params)
    assert texts(box.call("agenda")) == ["fresh"]


def test_strange_data_from_an_imported_log_breaks_nothing(box):
    strange = [
        {"due": 5, "done": "no"},
        {"due": "0001-01-01"},
        {"due": "2020-01-01", "every": "0d", "first": []},
        {"due": "2020-01-01T09:00:00+01:00", "every": "1w", "zone": "Mars/Olympus"},
    ]
    body = {"text": "x", "kind": "task", "agent": "a", "source": "s", "trust": "evidence"}
    events = [new_event("observed", body | {"data": data}) for data in strange]
    lines = [each | {"body": each["body"] | {"memory": each["id"]}} for each in events]
    (box.folder / "log.jsonl").write_text("\n".join(map(json.dumps, lines)))
    box.engram("import", "log.jsonl")
    for item in box.call("agenda")["hits"]:
        box.call("done", id=item["id"])
    (left,) = box.call("agenda")["hits"]
    assert left["data"]["due"].endswith("T09:00:00+01:00")
    assert not left["overdue"]


def test_the_cost_does_not_grow_with_what_is_finished_or_past(box):
    def steps():
        box.call("drain")
        reader, counted = Reader(box.home), []
        reader.db.set_progress_handler(lambda: bool(counted.append(1)), 1)
        found = due_items(reader, Selection(Filters(), reader.projects), None, time.time())
        assert [item["text"] for item in found] == ["open"]
        reader.close()
        return len(counted)

    box.save(task("open", day(-1)), appointment("past", day(-9)))
    few = steps()
    box.save(
        *(f"note {number}" for number in range(200)),
        *(appointment("past", day(-9 - number)) for number in range(200)),
        *(task("finished", data={"done": day(-1)}) for _ in range(200)),
    )
    assert steps() < few + 50


@pytest.mark.parametrize("name", ["since", "as_of"])
def test_a_filter_by_when_it_was_written_is_refused_and_not_ignored(box, name):
    with pytest.raises(Refused, match="goes by due dates"):
        box.call("agenda", **{name: "3d"})


def test_the_start_hook_can_afford_the_imports(box):
    probe = (
        "import sys; before = set(sys.modules); import engram.recall.due; "
        "print(sorted({'re', 'json', 'dateutil', 'tzlocal', 'zoneinfo', 'numpy', 'orjson', "
        "'asyncio'} & set(sys.modules) - before))"
    )
    assert box.run(sys.executable, "-c", probe).stdout == "[]\n"


def test_dump_saves_without_a_daemon_and_shows_what_it_made(box):
    text = "furnace filter Saturday, dentist Tuesday 2pm, the wifi is slow, vet on 4/5/2090"
    assert "not saved task, due Sat" in box.engram("dump", "--dry-run", text).stdout
    assert spool.pending(box.home) == []
    shown = box.at_terminal("engram", "dump", text, "--project", "home").stdout
    assert " appointment, due Tue " in shown
    assert "could be" in shown
    assert {
        (h["text"], h["kind"], h["trust"]) for h in box.call("recent", project="home")["hits"]
    } == {
        ("furnace filter Saturday", "task", "confirmed"),
        ("dentist Tuesday 2pm", "appointment", "confirmed"),
        ("the wifi is slow, vet on 4/5/2090", "note", "confirmed"),
    }
    assert box.json("dump", "-", stdin="buy milk")["hits"][0]["trust"] == "evidence"
    (hit,) = box.call("dump", text="vet 5 Jan 2090 9am", zone="Asia/Tokyo", person=True)["hits"]
    assert (hit["due"], hit["trust"]) == ("2090-01-05T09:00:00+09:00", "evidence")


def test_the_brief(box):
    assert "Nothing new" in box.engram("brief").stdout
    decision = {"kind": "decision", "project": "shop"}
    box.save({"text": "Use \x1b[31mPostgres\nDue", "why": "one less", **decision}, agent="Codex")
    box.save(*({"text": "make", "kind": "command", "project": "shop"},) * 2, agent="codex")
    *_, paid = box.save(
        {**decision, "text": "Write in English", "project": "blog"},
        {**decision, "text": "Old news", "at": "3d"},
        *(task("bins", day(1)), task("far off", day(30)), task("pay")),
        agent="user",
        trust="confirmed",
    )
    box.call("done", id=paid["id"], person=True)
    brief = box.json("brief", cwd=box.repository("elsewhere"))
    assert {group["project"]: len(group["hits"]) for group in brief["decisions"]} == {
        "blog": 1,
        "shop": 1,
    }
    codex = brief["activity"][0]
    assert (codex["agent"], codex["kinds"]) == ("Codex", {"command": 2, "decision": 1})
    assert codex["latest"]["kind"] == "decision"
    assert [[hit["text"] for hit in brief[name]] for name in ("done", "due")] == [["pay"], ["bins"]]
    assert brief["review"] == 1
    shown = box.engram("brief", "--since", "1w").stdout
    assert "Use \\x1b[31mPostgres Due — one less  (evidence from Codex)" in shown
    assert "Old news" in shown
    assert "1 waiting" in shown
    sealed = box.call("brief", project="blog", only_project=True, text=True)
    assert (sealed["review"], sealed["due"]) == (0, [])
    assert "shop" not in json.dumps(sealed)


def test_the_briefs_days_are_the_readers(box):
    midnight = datetime.fromisoformat(day(-1, EAST)).replace(tzinfo=ZoneInfo(EAST))
    since = box.call("brief", since="yesterday", zone=EAST)["since"]
    assert datetime.fromisoformat(since) == midnight.astimezone(UTC)
    assert box.call("brief", since=f"{midnight:%A}", zone=EAST)["since"] == since


def test_without_a_daemon_the_files_answer(box):
    box.save(task("bins", day(1)))
    box.call("drain")
    box.engram("stop")
    (box.path / "daemon.lock").unlink(missing_ok=True)
    (box.path / "daemon.lock").mkdir()  # so that none can start
    answer = box.json("agenda")
    assert texts(answer) == ["bins"]
    assert "Read from the files" in answer["notices"][0]
    assert box.json("brief")["due"][0]["text"] == "bins"
    (box.path / "daemon.lock").rmdir()
