"""What `install` and `uninstall` print."""

from __future__ import annotations

from buffer.cli.terminal import print_json, printable, warn
from buffer.wire import Json
from engram.agents.table import AGENTS

_WITHDREW = "took back what you deny from the"


def report(args: Json, outcome: Json, verb: str, closing: list[str]) -> int:
    if args["json"]:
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


def _by_target(steps: list[Json], verb: str) -> list[str]:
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
