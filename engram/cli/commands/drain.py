"""`engram drain` and `reindex`"""

from __future__ import annotations

from buffer.api.upkeep import Drain, Reindex
from buffer.cli.command import JSON, Args, Command
from buffer.home import Home
from buffer.phrases import plural
from engram.cli import shared
from engram.cli.progress import watching_the_daemon
from engram.cli.status_text import problem_text


def _until_caught_up(request: Drain | Reindex, args: Args) -> None:
    with watching_the_daemon(Home()):
        status = shared.do(request, timeout=None)
    lines = [
        f"caught up: {plural(status['memories'], 'memory')}",
        *map(problem_text, status["problems"]),
    ]
    shared.output(args, status, "\n".join(lines))


DRAIN = Command(
    "Wait until the spool is empty and the index has caught up.",
    lambda args: _until_caught_up(Drain(), args),
    options=[JSON],
    example="emit --jsonl notes.jsonl && engram drain",
)


REINDEX = Command(
    "Rebuild the index from the log.",
    lambda args: _until_caught_up(Reindex(), args),
    options=[JSON],
    example="engram reindex",
)
