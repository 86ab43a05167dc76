from buffer.api.reading import Limited, Recent
from engram.mcp import replies
from engram.mcp.call import Call

READ_ONLY = True


class Arguments(Limited):
    pass


def recent(call: Call, given: Arguments) -> str:
    """The latest memories, newest first."""
    answer = call.read(Recent(**given.params))
    return replies.listing(answer["hits"], notices=answer["notices"])
