"""What cured a failure before."""

from __future__ import annotations

from buffer.api.filters import Scope
from buffer.api.request import READ, Remarks, Request, hits
from buffer.records import Trust
from buffer.typed import TypedDict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal


class Cure(TypedDict):
    """`id` is that of the exchange or the command that failed, or of a note about the error."""

    id: str
    at: str
    agent: str
    kind: str
    project: str | None
    trust: Trust
    same: Literal["error", "command"]  # what it shares with the failure that was asked about
    command: str
    error: str
    then: list[str]  # what was run or edited until the command passed
    said: str  # what the agent, or the note, says about it


class Remedies(Remarks):
    command: str | None  # the last that failed, if no error was given
    cures: list[Cure]


class Fix(Scope, Request[Remedies]):
    """What cured this error before. Without one, the last command that failed."""

    route, access = "fix", READ

    error: str = ""
    limit: int = hits(3)
