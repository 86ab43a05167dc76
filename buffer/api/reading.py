"""Finding memories, and looking at one."""

from __future__ import annotations

from buffer.api.cures import Cure
from buffer.api.filters import Filters
from buffer.api.request import READ, Naming, Remarks, Request, hits
from buffer.records import Memory, State, Trust
from buffer.typed import TypedDict, final

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal, NotRequired, TypeAlias


Verdict: TypeAlias = "Literal['strong', 'weak', 'none']"
# A speaker of an exchange, what its agent ran or met, or the text of any other memory.
Part: TypeAlias = "Literal['person', 'correcting', 'agent', 'command', 'failure', 'text']"


class Passage(TypedDict):
    part: Part
    text: str
    start: int | None  # in the memory's text; None for a command or a failure
    score: float  # how likely it is to hold the answer, among all passages of the search


class Hit(Memory):
    score: float
    match: Verdict
    count: int
    failures: NotRequired[int]  # of a repeated command that ever failed: how many of its runs did
    exits: NotRequired[list[int | str | None]]  # and the exit codes of the latest, in order
    passages: list[Passage]  # the best first
    explain: NotRequired[dict[str, float]]


class Answer(Remarks):
    verdict: Verdict
    advice: str
    hits: list[Hit]
    elsewhere: NotRequired[list[str | None]]
    cures: NotRequired[list[Cure]]  # if the query holds an error that was met before


class Listing(Remarks):
    hits: list[Memory]


class Limited(Filters):
    limit: int = hits()


class Search(Limited, Request[Answer]):
    """Memories by meaning and words, with a verdict on whether any answers the query."""

    route, access, by_meaning = "search", READ, True

    query: str = ""
    explain: bool = False


class Recent(Limited, Request[Listing]):
    """The latest memories."""

    route, access = "recent", READ


class Shown(Memory, Remarks):
    proposals: NotRequired[list[str]]
    before: NotRequired[list[Memory]]
    after: NotRequired[list[Memory]]


class Show(Naming, Request[Shown]):
    """One memory, and with `around` its neighbours."""

    route, access = "show", READ

    around: bool = False


class Written(Memory):
    written: str


@final
class Hidden(TypedDict):
    id: str
    state: State
    written: str


class Change(TypedDict):
    id: str
    type: str
    time: str
    agent: str | None
    trust: Trust | None
    targets: list[str] | None
    vote: NotRequired[str]
    note: NotRequired[str]


class Past(Remarks):
    memory: str
    seen: str
    versions: list[Written | Hidden]
    changes: list[Change]


class History(Naming, Request[Past]):
    """Every version of a memory, and what was done to them."""

    route, access = "history", READ


class Related(Memory):
    relation: str


class Relatives(Remarks):
    hits: list[Related]


class Similar(Naming, Request[Relatives]):
    """What a memory nearly repeats or may contradict."""

    route, access, by_meaning = "similar", READ, True

    limit: int = hits(3)


class Counts(Remarks):
    memories: int
    events: int
    by_kind: dict[str, int]
    by_project: dict[str, int]
    by_agent: dict[str, int]
    by_source: dict[str, int]
    by_trust: dict[str, int]
    bytes: dict[str, int]


class Stats(Request[Counts]):
    """What the home holds, in numbers."""

    route, access = "stats", READ
