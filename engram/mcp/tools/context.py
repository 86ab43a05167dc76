from __future__ import annotations

from buffer.api.context import DEFAULT_TOKENS, Context
from buffer.api.request import Parameters
from engram.mcp.call import Call
from engram.mcp.replies import MAX_REPLY_BYTES
from engram.recall.framing import BYTES_A_TOKEN

READ_ONLY = True


class Arguments(Parameters):
    project: str = ""
    budget: int = DEFAULT_TOKENS
    cycle: str = ""


def context(call: Call, given: Arguments) -> str:
    """A brief to start work with: where work stopped, the person's preferences, this project's
    decisions, what is due, and a live cycle's hand-offs. budget is in tokens."""
    budget = min(given.budget, int(MAX_REPLY_BYTES / BYTES_A_TOKEN))
    cycle = given.cycle or call.cycle
    request = Context(project=given.project, budget=budget, cycle=cycle, live_cycle=True)
    return call.read(request)["text"]
