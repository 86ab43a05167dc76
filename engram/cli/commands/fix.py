"""`engram fix`"""

from __future__ import annotations

import sys

from buffer.api.cures import Fix, Remedies
from buffer.cli.command import JSON, Args, Command
from buffer.cli.terminal import one_line
from buffer.errors import UsageError
from buffer.observation import MAX_TEXT_BYTES, utf8_size
from buffer.project import current_place
from engram.cli import render, shared


def fix(args: Args) -> None:
    utf8_size(error := " ".join(args.words), "the error")
    if error == "-":
        error = sys.stdin.buffer.read(MAX_TEXT_BYTES + 1).decode("utf-8-sig", "replace")
    if args.words and not error.strip():
        raise UsageError("the error is empty")
    answer = shared.read(shared.filtered(Fix(error=error, here=current_place()), args))
    shared.output(args, answer, render.cures(answer["cures"]), _remark(answer))


def _remark(answer: Remedies) -> str:
    if answer["cures"]:
        return ""
    failure = f"`{one_line(answer['command'], 200)}`" if answer["command"] else "this error"
    return f"No cure is known for {failure}."


FIX = Command(
    "Show what cured an error before: by default, that of the last command that failed.",
    fix,
    arguments="[ERROR...]",
    options=[shared.FILTERS["project"], shared.FILTERS["all_projects"], JSON],
    example="""engram fix\nengram fix "No module named 'yaml'"\nmake 2>&1 | engram fix -""",
)
