from __future__ import annotations

from buffer.api.reading import Show
from buffer.api.request import Parameters
from engram.mcp import replies
from engram.mcp.call import Call

READ_ONLY = True


class Arguments(Parameters):
    id: str
    around: bool = False
    offset: int = 0


def show(call: Call, given: Arguments) -> str:
    """One memory in full. around adds its neighbours; offset continues a long text."""
    return replies.one(call.read(Show(id=given.id, around=given.around)), max(given.offset, 0))
