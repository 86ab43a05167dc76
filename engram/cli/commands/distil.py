"""`engram distil`"""

from __future__ import annotations

from buffer.cli.command import JSON, Command
from buffer.cli.terminal import one_line
from buffer.wire import Json
from engram.cli import groups, shared


def distil(args: Json) -> None:
    shared.output(args, shared.do("distil", timeout=None), lambda state: one_line(state["summary"]))


COMMAND = Command(
    "Turn every waiting conversation into notes now, with the local chat model.",
    distil,
    options=[JSON],
    example="engram distil && engram recent --source distillation",
    group=groups.ORGANISE,
)
