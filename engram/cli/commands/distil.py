"""`engram distil`"""

from __future__ import annotations

from buffer.api.distil import Distil
from buffer.cli.command import JSON, Args, Command
from buffer.cli.terminal import one_line
from engram.cli import shared


def distil(args: Args) -> None:
    shared.output(args, shared.do(Distil(), timeout=None), lambda state: one_line(state["summary"]))


DISTIL = Command(
    "Turn every waiting conversation into notes now, with the local chat model.",
    distil,
    options=[JSON],
    example="engram distil && engram recent --source distillation",
)
