"""`engram install` and `uninstall`"""

from __future__ import annotations

import shutil
from typing import TYPE_CHECKING

from buffer import caller
from buffer.cli.command import JSON, Args, Command, Option
from buffer.cli.terminal import print_json, printable, warn
from buffer.home import Home
from engram.agents.table import AGENTS
from engram.cli import shared

if TYPE_CHECKING:
    from engram.agents.plan import Step
    from engram.agents.setup import Wired

_WITHDREW = "took back what you deny from the"


def install(args: Args) -> int:
    from engram.agents import setup

    mode = "print" if args.has("print") else "dry-run" if args.has("dry_run") else "write"
    extras = {name: args.has(name) for name in ("shell", "service")}
    outcome = setup.install(Home(), args.words, **extras, mode=mode)
    code = _report(args, outcome, "set up", _next_steps(args, outcome))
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
        return scan.SCAN.execute("engram scan", [])
    return 0


def _next_steps(args: Args, outcome: Wired) -> list[str]:
    if not outcome["agents"]:
        return [f"No agent's config folder was found. Name one of: {', '.join(AGENTS)}."]
    shell = (
        [] if args.has("shell") else ["To remember shell commands too: `engram install --shell`."]
    )
    return ["", *for_agents(outcome), *shell]


def for_agents(outcome: Wired) -> list[str]:
    """What is left to do before the agents can reach Engram."""
    changed = {s["target"] for s in outcome["steps"] if s["status"] in ("changed", "withdrawn")}
    lines = [row["note"] for name, row in AGENTS.items() if name in changed and "note" in row]
    if not shutil.which("emit"):
        lines.append("`emit` is not on your PATH, so agents can use only the MCP tools.")
    if changed:
        lines.append("Restart your agents. `engram doctor` checks that each can reach Engram.")
    return lines


INSTALL = Command(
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
)


def uninstall(args: Args) -> int:
    from engram.agents import setup

    home, mode = Home(), "dry-run" if args.has("dry_run") else "write"
    extras = {name: args.has(name) for name in ("shell", "service")}
    outcome = setup.uninstall(home, args.words, **extras, mode=mode)
    return _report(args, outcome, "removed", [f"Your memories stay in {home.root}."])


UNINSTALL = Command(
    "Remove what `engram install` added: all of it, or only what is named. Memories stay.",
    uninstall,
    arguments="[AGENT...]",
    options=[
        Option("--dry-run", "print the diff, and write nothing"),
        Option("--shell", "the shell's hook"),
        Option("--service", "the systemd units or launchd agents"),
        JSON,
    ],
    example="engram uninstall cursor",
)


def _report(args: Args, outcome: Wired, verb: str, closing: list[str]) -> int:
    if args.has("json"):
        print_json(outcome)
    else:
        report(outcome, verb, closing)
    return 0 if outcome["ok"] else 1


def report(outcome: Wired, verb: str, closing: list[str]) -> bool:
    """Whether all went well."""
    if "snippets" in outcome:
        lines = [f"==> {path} <==\n{text.strip()}\n" for path, text in outcome["snippets"].items()]
    elif "diff" in outcome:
        lines = [outcome["diff"] or "Nothing would change."]
    else:
        lines = [*_by_target(outcome["steps"], verb), *closing]
    print(printable("\n".join(lines)))
    left = (
        f"left alone: {step['path']}: {step['why']}" for step in outcome["steps"] if step["why"]
    )
    for line in [*dict.fromkeys(left), *outcome.get("left_denied", ()), *outcome["problems"]]:
        warn(line)
    return outcome["ok"]


def _by_target(steps: list[Step], verb: str) -> list[str]:
    lines = []
    for target in dict.fromkeys(step["target"] for step in steps if step["target"] != "home"):
        phrases = []
        for status, word in (("changed", verb), ("withdrawn", _WITHDREW), ("failed", "failed at")):
            parts = (s["part"] for s in steps if (s["target"], s["status"]) == (target, status))
            if named := ", ".join(dict.fromkeys(parts)):
                phrases.append(f"{word} {named}")
        title = AGENTS[target]["title"] if target in AGENTS else target.capitalize()
        lines.append(f"{title}: {'; '.join(phrases) or 'nothing to change'}")
    return lines
