"""What an agent is told when a conversation starts."""

from __future__ import annotations

from buffer.api.request import READ, Remarks, Request, field
from buffer.records import Trust
from buffer.typed import TypedDict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NotRequired

DEFAULT_TOKENS, FEWEST_TOKENS, MOST_TOKENS = 1000, 100, 20_000


class Mentioned(TypedDict):
    id: str
    kind: str
    trust: Trust
    mark: NotRequired[str]  # names the part that was quoted, if not the whole


class Framed(Remarks):
    text: str
    project: str | None
    memories: list[Mentioned]
    left_out: int
    empty: bool


class Context(Request[Framed]):
    """The brief that an agent starts with. With `live_cycle`, the cycle last written to counts."""

    route, access = "context", READ

    project: str = ""
    zone: str = ""
    budget: int = field(DEFAULT_TOKENS, between=(FEWEST_TOKENS, MOST_TOKENS))
    cycle: str = ""
    live_cycle: bool = False
    thread: str = ""  # the conversation that asks
    compacted: bool = False  # whether it has just lost its past to a summary
    seen: list[str] | None = None  # the ids that this conversation was told already
