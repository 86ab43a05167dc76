"""What an agent is reminded of while it works."""

from __future__ import annotations

from buffer.api.context import Framed
from buffer.api.request import READ, Request


class Reminders(Request[Framed]):
    """The few memories worth adding to a prompt. It is no `query`, which would be traced."""

    route, access = "reminders", READ

    prompt: str
    seen: list[str] | None = None
