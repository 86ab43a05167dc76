from __future__ import annotations

from buffer.api.changes import Settle
from buffer.api.erasing import Forget
from buffer.api.request import Parameters
from engram.mcp import replies
from engram.mcp.call import Call

READ_ONLY = False
DESTRUCTIVE = True


class Arguments(Parameters):
    id: str
    newer: str = ""


def forget(call: Call, given: Arguments) -> str:
    """Hide a memory that is wrong or outdated. For a confirmed one, this only proposes it.
    newer: the id that replaces it."""
    if given.newer:
        return replies.plain(call.ask(Settle(id=given.id, newer=given.newer)))
    return replies.plain(call.ask(Forget(id=given.id)))
