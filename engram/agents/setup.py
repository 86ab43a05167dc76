"""`install` and `uninstall`: choosing what to wire, and carrying it out."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NotRequired, TypedDict

from buffer.errors import Refused, UsageError
from buffer.home import Home
from buffer.records import Foreign
from engram.agents import machine, pulse, wiring
from engram.agents.documents import Document
from engram.agents.edits import Withheld
from engram.agents.paths import engram_command, is_in_a_cache, located
from engram.agents.plan import Plan, Step
from engram.agents.table import AGENTS, agent_named
from engram.features.skills import links

SHELL, SERVICE, HOME = "shell", "service", "home"


class Wired(TypedDict):
    """What `install` or `uninstall` did, or would do."""

    ok: bool
    agents: list[str]
    steps: list[Step]
    problems: list[str]
    left_denied: NotRequired[list[str]]
    snippets: NotRequired[dict[str, str]]
    diff: NotRequired[str]


def install(
    home: Home, typed: Sequence[str] | None, *, shell: bool, service: bool, mode: str
) -> Wired:
    """`typed` is empty for all agents found, or None for none. `mode`: write, dry-run or print."""
    if mode == "write" and is_in_a_cache(command := engram_command()):
        raise Refused(
            f"agents would run {command}, which goes when that cache is cleaned; "
            "install Engram with `uv tool install` or `pipx install`, and run this again"
        )
    agents = [] if typed is None else _named(typed) or list(filter(wiring.is_installed, AGENTS))
    plan = Plan(home, removing=False, from_nothing=mode == "print")
    if agents:
        plan.add(HOME, wiring.texts_in_home(home))
    for agent in agents:
        plan.add(agent, wiring.steps_for(agent, home))
    if shell:
        plan.add(SHELL, machine.shell_steps(machine.login_shell()))
    services = machine.wanted_services(home) if service else []
    for name in services:
        plan.add(SERVICE, machine.service_steps(name, home))
    denied = [line for agent in agents for line in wiring.left_denied(agent)]
    if mode == "print":
        return _outcome(plan, agents, []) | {"left_denied": denied, "snippets": plan.snippets()}
    if mode != "write":
        return _outcome(plan, agents, []) | {"left_denied": denied, "diff": plan.diff()}
    plan.commit()
    link_skills(home)
    for step in plan.rows():
        is_new = step["status"] == "changed" or not pulse.noted(home, step["target"], pulse.WIRED)
        if step["part"] == "hooks" and is_new:
            pulse.note(home, step["target"], pulse.WIRED)
    return _outcome(plan, agents, _switch(services, on=True)) | {"left_denied": denied}


def uninstall(home: Home, typed: Sequence[str], *, shell: bool, service: bool, mode: str) -> Wired:
    """With nothing named, everything."""
    everything = not (typed or shell or service)
    agents = [*filter(wiring.is_installed, AGENTS)] if everything else _named(typed)
    agents += [
        each for each in AGENTS if everything and each not in agents and entry_of(each, home)
    ]
    staying = [each for each in AGENTS if each not in agents and entry_of(each, home)]
    shared = [step for each in staying for _, step in wiring.steps_for(each, home)]
    plan = Plan(home, removing=True)
    for agent in agents:
        steps = wiring.steps_for(agent, home, removing=True)
        plan.add(agent, [pair for pair in steps if pair[1] not in shared])
    for name in machine.SHELLS if everything or shell else ():
        plan.add(SHELL, machine.shell_steps(name, removing=True))
    services = [name for name in machine.SERVICES if machine.service_file(name).exists()]
    for name in (services := services if everything or service else []):
        plan.add(SERVICE, machine.service_steps(name, home))
    if mode != "write":
        return _outcome(plan, agents, []) | {"diff": plan.diff()}
    problems = _switch(services, on=False)
    plan.commit()
    link_skills(home)
    return _outcome(plan, agents, problems)


def link_skills(home: Home) -> list[str]:
    """Into the agents that are wired now, and out of the others. Returns what was not linked."""
    wired = [row for agent, row in AGENTS.items() if "skills" in row and entry_of(agent, home)]
    return links.use_folders(home, [located(row["skills"]) for row in wired])


def widened(agent: str, home: Home) -> list[str]:
    """The files in which Engram's allow rules go against what the person has denied."""
    plan = Plan(home, removing=False)
    plan.add(agent, [s for s in wiring.steps_for(agent, home) if isinstance(s[1], Withheld)])
    return [row["path"] for row in plan.rows() if row["status"] == "withdrawn"]


def lacks(part: str, agent: str, home: Home) -> bool:
    """Whether `install` would add or renew it, as after an upgrade."""
    plan = Plan(home, removing=False)
    plan.add(agent, [step for step in wiring.steps_for(agent, home) if step[0] == part])
    return any(row["status"] == "changed" for row in plan.rows())


def entry_of(agent: str, home: Home) -> Foreign | None:
    """Engram's MCP entry as the agent would read it, which an unreadable file does not have."""
    try:
        return read_entry(agent, home)
    except (Refused, OSError):
        return None


def read_entry(agent: str, home: Home) -> Foreign | None:
    server = wiring.server_of(agent, home)
    found: Foreign | None = Document(server.path, set()).get(server.keys)
    return found if server.is_ours(found) else None


def _named(typed: Sequence[str]) -> list[str]:
    for name in typed:
        if not agent_named(name):
            raise UsageError(f"unknown agent {name!r}; the agents are {', '.join(AGENTS)}")
    return list(dict.fromkeys(filter(None, map(agent_named, typed))))


def _switch(services: list[str], *, on: bool) -> list[str]:
    problems = []
    for name in services:
        try:
            machine.switch_service(name, on=on)
        except Refused as error:
            problems.append(str(error))
    return problems


def _outcome(plan: Plan, agents: list[str], problems: list[str]) -> Wired:
    steps = plan.rows()
    ok = not problems and all(step["status"] != "failed" for step in steps)
    return {"ok": ok, "agents": agents, "steps": steps, "problems": problems}
