"""`engram run`"""

from __future__ import annotations

from buffer.cli.command import Command
from buffer.home import Home
from buffer.wire import Json
from engram.cli import groups


def run(args: Json) -> int:
    from emitters.shell.run import run_and_record

    return run_and_record(Home(), args["words"])


COMMAND = Command(
    "Run a command and record how it went, with the end of its output if it fails.",
    run,
    arguments="-- COMMAND...",
    passes_on=True,
    example="engram run -- pytest -x",
    group=groups.CAPTURE,
)
