"""`engram install`"""

from __future__ import annotations

import shutil

from buffer import caller
from buffer.cli.command import JSON, Command, Option
from buffer.errors import Refused
from buffer.home import Home
from buffer.wire import Json
from engram.agents.table import AGENTS
from engram.cli import groups, setup_text, shared


def install(args: Json) -> int:
    from engram.agents import setup

    mode = "print" if args["print"] else "dry-run" if args["dry_run"] else "write"
    extras = {name: bool(args[name]) for name in ("shell", "service")}
    outcome = setup.install(Home(), args["words"], **extras, mode=mode)
    code = setup_text.report(args, outcome, "set up", _next_steps(args, outcome))
    if mode == "write" and not args["json"] and outcome["agents"]:
        return _offer_scans() or code
    return code


def _offer_scans() -> int:
    """Nothing is read until the person says so."""
    from engram.cli.commands import scan
    from scanners import schedule

    if schedule.read(Home()):
        return 0
    print("To bring in past conversations, edits, commits and shell history: `engram scan`.")
    if not caller.is_person():
        return 0
    try:
        shared.require_consent({"yes": False}, "Scan them now, and from then on by a schedule?")
    except Refused:
        return 0
    return scan.COMMAND.execute("engram scan", [])


def _next_steps(args: Json, outcome: Json) -> list[str]:
    if not outcome["agents"]:
        return [f"No agent's config folder was found. Name one of: {', '.join(AGENTS)}."]
    changed = {s["target"] for s in outcome["steps"] if s["status"] in ("changed", "withdrawn")}
    lines = [row["note"] for name, row in AGENTS.items() if name in changed and "note" in row]
    if not shutil.which("emit"):
        lines.append("`emit` is not on your PATH, so agents can use only the MCP tools.")
    if changed:
        lines.append("Restart your agents. `engram doctor` checks that each can reach Engram.")
    if not args["shell"]:
        lines.append("To remember shell commands too: `engram install --shell`.")
    return ["", *lines]


COMMAND = Command(
    "Wire up the agents that are installed, or those named: MCP, hooks, instruction and skill.",
    install,
    arguments="[AGENT...]",
    options=[
        Option("--dry-run", "print the diff, and write nothing"),
        Option("--print", "print the snippets to add by hand, and write nothing"),
        Option("--shell", "also add the hook to your shell's startup file"),
        Option("--service", "also keep Engram running, with systemd or launchd"),
        JSON,
    ],
    example="engram install claude-code codex --dry-run",
    group=groups.AGENTS,
)
