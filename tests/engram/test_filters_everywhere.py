"""Each declared filter narrows a read, at the command line and in the Python client."""

import pytest

from buffer.api.filters import Filters
from engram import Engram
from engram.cli.main import load_command
from tests.sandbox import texts

OPTIONS = {name: field.option for name, field in Filters.fields.items() if field.option}
BUILD, DOCS, RULE = "make build", "make docs", "make it so"


@pytest.mark.parametrize("command", ["search", "recent"])
def test_a_command_offers_every_filter_under_its_own_name(command):
    offered = {option.name: option for option in load_command(command).options}
    assert {name: offered.get(name) for name in OPTIONS} == OPTIONS


@pytest.fixture
def filled(box):
    build = {"text": BUILD, "kind": "command", "project": "shop", "agent": "ci", "thread": "t1"}
    data = {"exit": 2, "cwd": str(box.folder.resolve()), "files": ["src/a.c"]}
    box.save(
        build | {"tags": ["slow"], "at": "2024-05-01", "data": data},
        {"text": DOCS, "project": "blog", "at": "2024-06-01"},
    )
    box.at_terminal("emit", RULE, "--project", "blog", "--kind", "decision")
    return box


def test_every_filter_narrows_both_ways(filled):
    cases = {
        "project": ("shop", {BUILD}),
        "all_projects": (True, {BUILD, DOCS, RULE}),
        "kind": ("decision", {RULE}),
        "agent": ("ci", {BUILD}),
        "tag": ("slow", {BUILD}),
        "source": ("emit", {RULE}),
        "thread": ("t1", {BUILD}),
        "data": ({"exit": "2"}, {BUILD}),
        "since": ("2024-05-15", {DOCS, RULE}),
        "until": ("2024-05-01", {BUILD}),
        "as_of": ("2020-01-01", set()),
        "confirmed": (True, {RULE}),
        "file": ("src/a.c", {BUILD}),
        "failed": (True, {BUILD}),
        "folder": (str(filled.folder), {BUILD}),
    }
    assert cases.keys() == OPTIONS.keys(), "give the new filter a case"
    for name, (value, expected) in cases.items():
        typed = [] if value is True else ["exit=2" if name == "data" else value]
        argv = [OPTIONS[name].flags[-1], *typed]
        answers = [
            filled.json("recent", *argv),
            filled.json("search", "make", *argv),
            Engram().recent(**{name: value}),
            Engram().search("make", **{name: value}),
        ]
        assert [set(texts(answer)) for answer in answers] == [expected] * 4, name


def test_the_filters_for_commands_narrow_an_erasure_too(filled):
    for narrower in (["--failed"], ["--folder", "."]):
        found = filled.json("purge", "--dry-run", "--since", "2024-01-01", *narrower)
        assert [memory["text"] for memory in found["sample"]] == [BUILD]
    assert "--folder is empty" in filled.engram("purge", "--folder", "", code=2).stderr
