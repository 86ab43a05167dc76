"""What an agent is reminded of while it works. Nothing here is a `query`, which would be traced."""

from __future__ import annotations

from buffer.api.context import Framed
from buffer.api.request import READ, Parameters, Request


class Conversing(Parameters):
    thread: str = ""  # the conversation, which is not told of itself
    seen: list[str] | None = None  # the ids and marks of what it was told already


class Reminders(Conversing, Request[Framed]):
    """The little that is worth adding to a prompt."""

    route, access = "reminders", READ

    prompt: str


class AfterTool(Conversing, Request[Framed]):
    """What cured a command's error before, and what was decided about the files in hand."""

    route = "after-tool"

    files: list[str] | None = None
    command: str = ""
    output: str = ""
    exit: int | None = None
    failed: bool = False  # it is known to have; a pipe hides that, and so do some agents
