"""`engram run`"""

from __future__ import annotations

from buffer.cli.command import Args, Command
from buffer.home import Home


def run(args: Args) -> int:
    from emitters.shell.run import run_and_record

    return run_and_record(Home(), args.words)


RUN = Command(
    "Run a command and record how it went, with the end of its output if it fails.",
    run,
    arguments="-- COMMAND...",
    passes_on=True,
    example="engram run -- pytest -x",
)
