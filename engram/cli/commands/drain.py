"""`engram drain`"""

from __future__ import annotations

from buffer.cli.command import JSON, Command
from buffer.home import Home
from buffer.phrases import plural
from buffer.wire import Json
from engram.cli import groups, shared
from engram.cli.progress import watching_the_daemon
from engram.cli.status_text import problem_text


def until_caught_up(operation: str, args: Json) -> None:
    with watching_the_daemon(Home()):
        status = shared.do(operation, timeout=None)
    lines = [
        f"caught up: {plural(status['memories'], 'memory')}",
        *map(problem_text, status["problems"]),
    ]
    shared.output(args, status, lambda _: "\n".join(lines))


COMMAND = Command(
    "Wait until the spool is empty and the index has caught up.",
    lambda args: until_caught_up("drain", args),
    options=[JSON],
    example="emit --jsonl notes.jsonl && engram drain",
    group=groups.OPERATE,
)
