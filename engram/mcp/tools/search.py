from __future__ import annotations

from buffer.api.reading import Limited, Search
from buffer.api.request import REQUIRED, field
from engram.mcp.call import Call
from engram.mcp.search_reply import search_reply

READ_ONLY = True


class Arguments(Limited):
    query: str = field(REQUIRED, may_be_empty=True)


def search(call: Call, given: Arguments) -> str:
    """Find memories by meaning and words. The verdict (strong, weak, none) says whether any hit
    answers the query. project: a name or repository path."""
    answer = call.read(Search(**given.params))
    return search_reply(answer, every_hit="limit" in given.params)
