import importlib
import pkgutil
import re

import pytest

from buffer.cli.command import Command
from engram.cli import commands
from engram.cli.contents import COMMANDS, HEADINGS
from engram.cli.overview import unknown_command


def test_a_newcomer_gets_three_steps_that_work(box):
    steps = [line.strip().split("  ")[0] for line in box.engram().stdout.splitlines()[2:5]]
    saved, found, wired = (box.run("sh", "-c", step).stdout for step in steps)
    assert saved.split()[1][:8] in found
    assert "claude-code" in wired


def test_help_lists_every_command_once_under_its_job(box):
    sections = [part.splitlines() for part in box.engram("help", "all").stdout.split("\n\n")]
    jobs = {lines[0].rstrip(":"): lines[1:] for lines in sections}
    listed = {job: [line.split()[0] for line in jobs[job] if line[2] != " "] for job in HEADINGS}
    written = [
        name.lower().replace("_", "-")
        for module in pkgutil.iter_modules(commands.__path__, f"{commands.__name__}.")
        for name, value in vars(importlib.import_module(module.name)).items()
        if isinstance(value, Command)
    ]
    assert sorted(name for names in listed.values() for name in names) == sorted(written)
    assert {"install", "context", "mcp"} <= set(listed["Work with agents"])


def test_help_starts_with_a_screenful_of_commands_that_exist(box):
    shown = box.engram("--help").stdout
    assert shown == box.engram("help").stdout
    named = re.findall(r"^  engram (\S+)  ", shown, re.MULTILINE)
    assert 8 <= len(named) <= 12
    assert set(named) <= set(COMMANDS)
    assert "engram help all" in shown
    assert box.engram("help", "emit").stdout == box.run("emit", "--help").stdout


@pytest.mark.parametrize(
    ("typed", "hint"),
    [
        *((word, "`emit ") for word in ("remember", "add", "Save", "emit", "remeber")),
        *((word, "`engram search`") for word in ("serach", "SEARCH", "sea", "find", "--search")),
        *[("shwo", "`engram show`"), ("rm", "`engram forget`"), ("hlep", "`engram help`")],
        *[("version", "`engram --version`"), ("which port is it", '`engram search "')],
    ],
)
def test_a_word_that_is_no_command_leads_to_one(typed, hint):
    assert hint in unknown_command(typed)


def test_a_mistyped_option_or_subcommand_gets_the_nearest(box):
    assert "did you mean --all-projects?" in box.engram("recent", "--all", code=2).stderr
    assert "did you mean setup?" in box.engram("telegram", "stup", code=2).stderr
