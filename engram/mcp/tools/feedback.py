from __future__ import annotations

from typing import Literal

from buffer.api.request import Parameters
from buffer.api.review import Feedback
from engram.mcp import replies
from engram.mcp.call import Call

READ_ONLY = False


class Arguments(Parameters):
    id: str
    vote: Literal["useful", "stale", "wrong"]
    note: str = ""


def feedback(call: Call, given: Arguments) -> str:
    """Rate a memory that you recalled. It nudges the rank; "wrong" sends it to the person."""
    return replies.plain(call.ask(Feedback(**given.params)))
