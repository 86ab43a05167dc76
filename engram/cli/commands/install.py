"""`engram install`"""

from __future__ import annotations

import shutil
from typing import TYPE_CHECKING

from buffer import caller
from buffer.cli.command import JSON, Args, Command, Option
from buffer.home import Home
from engram.agents.table import AGENTS
from engram.cli import groups, setup_text, shared

if TYPE_CHECKING:
    from engram.agents.setup import Wired


def install(args: Args) -> int:
    from engram.agents import setup

    mode = "print" if args.has("print") else "dry-run" if args.has("dry_run") else "write"
    extras = {name: args.has(name) for name in ("shell", "service")}
    outcome = setup.install(Home(), args.words, **extras, mode=mode)
    code = setup_text.report(args, outcome, "set up", _next_steps(args, outcome))
    if mode == "write" and not args.has("json") and outcome["agents"]:
        return _offer_scans() or code
    return code


def _offer_scans() -> int:
    """Nothing is read until the person says so."""
    from engram.cli.commands import scan
    from scanners import schedule

    if schedule.read(Home()):
        return 0
    print("To bring in past conversations, edits, commits and shell history: `engram scan`.")
    if caller.is_person() and shared.agrees("Scan them now, and from then on by a schedule?"):
        return scan.COMMAND.execute("engram scan", [])
    return 0


def _next_steps(args: Args, outcome: Wired) -> list[str]:
    if not outcome["agents"]:
        return [f"No agent's config folder was found. Name one of: {', '.join(AGENTS)}."]
    changed = {s["target"] for s in outcome["steps"] if s["status"] in ("changed", "withdrawn")}
    lines = [row["note"] for name, row in AGENTS.items() if name in changed and "note" in row]
    if not shutil.which("emit"):
        lines.append("`emit` is not on your PATH, so agents can use only the MCP tools.")
    if changed:
        lines.append("Restart your agents. `engram doctor` checks that each can reach Engram.")
    if not args.has("shell"):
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
