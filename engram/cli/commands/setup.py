"""`engram setup`, which `engram` alone runs on an empty home."""

from __future__ import annotations

import shlex

from buffer import caller
from buffer.api.reading import Recent
from buffer.cli.command import Args, Command
from buffer.cli.terminal import one_line, printable, warn
from buffer.errors import Refused
from buffer.exchange import turns
from buffer.home import Home
from buffer.records import Memory
from engram.agents import machine, setup
from engram.agents.table import AGENTS
from engram.cli import overview, shared
from engram.cli.commands import install, reading, scan
from scanners import schedule

_WELCOME = (
    "Engram is one local memory for every tool you use.\n"
    "Setting it up takes up to three questions, and nothing changes unless you answer y."
)
_QUERY_WORDS = 8


def offer_setup(args: Args) -> int:
    """A step that fails does not keep the others from being offered."""
    if not caller.is_person():
        raise Refused("it asks a person at a terminal; else use `engram install` and `engram scan`")
    print(_WELCOME)
    home, failed = Home(), False
    for step in (_connect_agents, _hook_shell, _scan):
        print()
        try:
            failed |= not step(home)
        except Refused as error:
            warn(f"That was left out: {error}")
            failed = True
    print()
    if overview.is_empty(home) or not (query := _query_from_history()):
        print(overview.greeting())
    else:
        words = [query, "--all-projects", "-n", "3"]
        print(f"A search of your own history:\n\n  engram search {shlex.join(words)}\n")
        reading.SEARCH.execute("engram search", [*words[1:], "--", query])
        print("\nTry one in your own words. `engram --help` lists the everyday commands.")
    return int(failed)


SETUP = Command(
    "Connect your agents and your shell, and scan your history. It asks before each.",
    offer_setup,
    example="engram setup",
)


def _connect_agents(home: Home) -> bool:
    plan = setup.install(home, [], shell=False, service=False, mode="dry-run")
    if not plan["agents"]:
        print("No coding agent was found. Once you have one, `engram install` connects it.")
        return True
    names = ", ".join(AGENTS[name]["title"] for name in plan["agents"])
    if plan["ok"] and not plan["diff"]:
        print(f"Connected already: {names}.")
        return True
    print(printable(f"Found: {names}."))
    print("Connecting edits their settings, so that they can search this memory and add to it.")
    print("What they recall reaches their providers. `engram uninstall` undoes it.")
    if not shared.agrees("Connect them?"):
        return True
    done = setup.install(home, [], shell=False, service=False, mode="write")
    return install.report(done, "set up", install.for_agents(done))


def _hook_shell(home: Home) -> bool:
    try:
        shell = machine.login_shell()
    except Refused as reason:
        print(printable(f"Your commands cannot be remembered: {reason}."))
        return True
    plan = setup.install(home, None, shell=True, service=False, mode="dry-run")
    if plan["ok"] and not plan["diff"]:
        print(f"The hook is in {shell} already.")
        return True
    print(printable(f"A line in {plan['steps'][0]['path']} records the commands that you type,"))
    print("with secrets masked. `engram uninstall --shell` removes it.")
    if not shared.agrees("Add it?"):
        return True
    done = setup.install(home, None, shell=True, service=False, mode="write")
    closing = ["It starts in your next terminal. `engram pick` then searches those commands."]
    return install.report(done, "set up", closing if done["ok"] else [])


def _scan(home: Home) -> bool:
    if not schedule.read(home):
        print("Engram can read your past conversations with agents, your edits, commits and shell")
        print("history. They stay on this machine.")
        if shared.agrees("Scan them now, and from then on by a schedule?"):
            return scan.SCAN.execute("engram scan", []) == 0
        return True
    print("Your history is scanned by a schedule already.")
    return True


def _query_from_history() -> str:
    """The opening of something recent, and of a request to an agent if there is one."""
    for kinds in (["exchange"], ["commit"], ["command"], []):
        latest = shared.read(Recent(kind=kinds, all_projects=True, limit=20))["hits"]
        if openings := [words for memory in latest if (words := _opening(memory))]:
            longest = max(openings, key=len)
            return one_line(" ".join(longest), 100)
    return ""


def _opening(memory: Memory) -> list[str]:
    text = memory["text"]
    if memory["kind"] == "exchange" and (first := next(iter(turns(text)), None)):
        text = text[first.start : first.end]
    return text.strip().partition("\n")[0].split()[:_QUERY_WORDS]
