import importlib
import pkgutil

from buffer.cli.command import Command
from engram.cli import commands
from engram.cli.contents import HEADINGS


def test_a_newcomer_gets_three_steps_that_work(box):
    steps = [line.strip().split("  ")[0] for line in box.engram().stdout.splitlines()[2:5]]
    saved, found, wired = (box.run("sh", "-c", step).stdout for step in steps)
    assert saved.split()[1][:8] in found
    assert "claude-code" in wired


def test_help_lists_every_command_once_under_its_job(box):
    sections = [part.splitlines() for part in box.engram("--help").stdout.split("\n\n")]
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
    assert "`engram search`" in box.engram("serach", code=2).stderr
