"""The Python client."""

import re
import sys
import time
from datetime import date

import pytest

from buffer.api.filters import Filters
from engram import Engram, EngramError
from tests.sandbox import REPOSITORY, texts


def test_it_saves_without_a_daemon_and_reads_with_one(box):
    memory = Engram(agent="loop", project="shop")
    saved = memory.remember("Ship on Fridays", kind="decision", tags=("ops",), at=date(2024, 5, 1))
    assert (saved["status"], memory.status()["running"]) == ("buffered", False)
    [hit] = memory.search("when do we ship", since=date(2024, 1, 1))["hits"]
    assert (hit["id"], hit["agent"], hit["project"]) == (saved["id"], "loop", "shop")
    newer = memory.remember("Ship on Mondays", replaces=saved["id"])
    assert [each["text"] for each in memory.history(saved["id"])] == [
        "Ship on Fridays",
        "Ship on Mondays",
    ]
    assert memory.forget(newer["id"]) == "forgotten"
    assert texts(memory.recent()) == []
    memory.restore(newer["id"])
    assert memory.show(newer["id"])["tags"] == ["ops"]


def test_a_batch_is_saved_whole_or_not_at_all(box):
    memory = Engram()
    with pytest.raises(EngramError, match="unknown kind"):
        memory.remember_all([{"text": "fine"}, {"text": "not", "kind": "musing"}])
    assert texts(memory.recent()) == []


def test_paths_and_dates_mean_what_they_do_to_the_caller(box, monkeypatch):
    box.start()
    monkeypatch.chdir(box.repository("shop"))
    memory = Engram()
    memory.remember("Shipped at dawn in Tokyo", at="2024-04-30T21:00:00Z")
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("TZ", "Asia/Tokyo")
        time.tzset()
        found = memory.recent(project=".", since=date(2024, 5, 1))
    time.tzset()
    assert texts(found) == ["Shipped at dawn in Tokyo"]


def test_an_unknown_filter_is_refused_naming_the_nearest(box):
    for misspelt, nearest in (("tags", "tag"), ("Since", "since"), ("route", "source")):
        with pytest.raises(EngramError, match=f"'{misspelt}'; the nearest is '{nearest}'"):
            Engram().recent(**{misspelt: "x"})
    with pytest.raises(EngramError, match="nearest is 'project'"):
        Engram().search("ship", porject=None)


def test_a_type_checker_knows_every_declared_filter_and_no_other(box):
    program = [
        "from datetime import date",
        "from buffer.api.filters import Filters",
        "from engram import Engram",
        *(f"Engram().search('q', {name}=Filters().{name})" for name in Filters.fields),
        *(f"Engram().recent({name}=Filters().{name})" for name in Filters.fields),
        "Engram().search(query='q', limit=3, kind='fact', since=date.today())['model'].upper()",
        "Engram().search('q', tags=['a'])",
        "Engram().recent(failed='yes')",
        "Engram().recent()['verdict']",
    ]
    (path := box.folder / "program.py").write_text("\n".join(program))
    report = box.run(sys.executable, "-m", "mypy", path, cwd=REPOSITORY, code=1).stdout
    faulty = [int(number) for number in re.findall(r"program.py:(\d+): error", report)]
    assert faulty == [len(program) - 2, len(program) - 1, len(program)], report
