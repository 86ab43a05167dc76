"""What `install` and `uninstall` print."""

from __future__ import annotations

from typing import TYPE_CHECKING

from buffer.cli.command import Args
from buffer.cli.terminal import print_json, printable, warn
from engram.agents.table import AGENTS

if TYPE_CHECKING:
    from engram.agents.plan import Step
    from engram.agents.setup import Wired

_WITHDREW = "took back what you deny from the"


def report(args: Args, outcome: Wired, verb: str, closing: list[str]) -> int:
    if args.has("json"):
        print_json(outcome)
        return 0 if outcome["ok"] else 1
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
    return 0 if outcome["ok"] else 1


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
