"""`engram doctor`"""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Iterator

from buffer.cli.command import JSON, Args, Command, Option
from buffer.cli.terminal import one_line
from buffer.errors import EngramError
from buffer.home import Home
from engram.cli import checks, render, shared
from engram.cli.status_text import problem_text
from engram.service.registry import problem


def doctor(args: Args) -> int:
    from engram.cli.log_repair import repair_log, repair_text

    home = Home()
    repaired = {"repair": repair_log(home)} if args.has("repair") else {}
    findings = [
        finding
        for module in pkgutil.iter_modules(checks.__path__)
        for finding in _findings(module.name, home)
    ]
    healthy = all(finding["severity"] == "ok" for finding in findings)
    answer = {"ok": healthy, "findings": findings, **repaired}
    lines = [*map(repair_text, repaired.values()), *map(_finding_text, findings)]
    shared.output(args, answer, "\n".join(lines))
    return 0 if healthy else 1


def _findings(name: str, home: Home) -> Iterator[checks.Finding]:
    """A check that cannot finish is a finding, and the others still run."""
    try:
        yield from importlib.import_module(f"{checks.__name__}.{name}").check(home)
    except (EngramError, OSError) as error:
        what = f"the check of {name.replace('_', ' ')} could not finish: {error}"
        yield problem(what, "mend that, and run `engram doctor` again", failing=True)


def _finding_text(finding: checks.Finding) -> str:
    if finding["severity"] != "ok":
        return problem_text(finding)
    return f"{render.styled('ok', 'green')}: {one_line(finding['problem'])}"


DOCTOR = Command(
    "Check everything, and give a remedy for each finding. Exits 1 if there is one.",
    doctor,
    options=[
        Option("--repair", "rebuild a damaged log from all that is left of it; dismiss old losses"),
        JSON,
    ],
    example="engram doctor",
)
