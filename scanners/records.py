"""What every source yields. The rest of the package knows nothing of any format."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NotRequired, TypedDict, TypeVar

from buffer.records import Data, Foreign

T = TypeVar("T")
# What reading a record of another shape than the expected one raises.
MISSHAPEN = (LookupError, TypeError, AttributeError, ValueError, ArithmeticError, RecursionError)
_YEAR_1980, _YEAR_2200 = 3e8, 7e9


@dataclass(slots=True)
class Prompt:
    """A request. Without an `id` that outlasts copies and moves, its words name it."""

    text: str
    thread: str
    id: str | None = None
    at: float | None = None
    cwd: str | None = None
    remote: str | None = None  # normalised; names the project when the folder is gone
    title: str | None = None
    origin: str | None = None  # the thread that it was copied from
    attached: list[str] = field(default_factory=list)
    branch: str | None = None
    correcting: bool = False  # typed while the agent worked
    simulated: bool = False  # written by the agent's program, in the person's name
    summary: bool = False  # it stands for a summary of the chat so far, and has no text
    copies: list[str] = field(default_factory=list)  # other ids that it was written under

    def __post_init__(self) -> None:
        _check_texts(self.thread or 0, self.id, self.cwd, self.remote, self.title, self.origin)
        _check_texts(self.branch, *self.attached)


@dataclass(slots=True)
class Remark:
    """What the person typed while the agent worked, where that is no message of its own."""

    text: str


@dataclass(slots=True)
class Reply:
    text: str
    at: float | None = None
    listed_under: str | None = None  # the id of the request before it, where it answers another


@dataclass(slots=True)
class Action:
    """What a tool call did. Only `changed`, `read`, `command` and `said` are shown."""

    changed: list[str] = field(default_factory=list)
    read: list[str] = field(default_factory=list)
    command: str | None = None
    cwd: str | None = None  # if it has its own
    keys: str | None = None  # other input for a shell
    touched: list[str] = field(default_factory=list)  # searched, listed or attached
    mentioned: list[str] = field(default_factory=list)  # words that are attached if they are files
    by_person: bool = False  # typed after `!`, so that the next answer may draw on its output
    id: str | None = None
    again: bool = False  # it adds to what was told of the call with that id
    said: str = ""  # to the person, through the tool: a plan, a question or a document
    asks: bool = False  # so that its result is the person's answer

    def __post_init__(self) -> None:
        paths = self.changed + self.read + self.touched
        _check_texts(self.command, self.cwd, self.keys, self.id, *(path or 0 for path in paths))


@dataclass(slots=True)
class Failure:
    """Of the call with that id, or of the last one, unless it is not `of_call` at all."""

    output: str
    call: str | None = None
    refused: bool = False
    of_call: bool = True

    def __post_init__(self) -> None:
        _check_texts(self.call)


@dataclass(slots=True)
class Result:
    """Of a call that is not marked as failed. Only an answer or a hidden failure in it is kept."""

    output: str | Foreign
    call: str | None = None

    def __post_init__(self) -> None:
        _check_texts(self.call)


class Fields(TypedDict):
    """Of a memory that has a global key."""

    kind: str
    key: str
    text: str
    data: Data
    agent: NotRequired[str]
    thread: NotRequired[str]


@dataclass(slots=True)
class Item:
    """One memory, masked already.

    `span` is when it happened, if known. Of two stores that hold one key, the higher `worth` wins.
    """

    fields: Fields
    span: tuple[float, float] | None
    cwd: str | None = None
    paths: list[str] = field(default_factory=list)  # other paths that it tells of
    remote: str | None = None
    worth: int = 0
    actions: list[Action] = field(default_factory=list, compare=False)
    branch: str | None = None
    continues: str | None = None  # the key of its exchange's first part
    last_part: int = 0  # its number, if it is the last of an exchange's parts
    absorbs: list[str] = field(default_factory=list)  # keys that may hold some of it already


@dataclass(frozen=True, slots=True)
class Skip:
    reason: str


UNKNOWN = Skip("unknown record")
INJECTED = Skip("injected text")
SUMMARY = Skip("compaction summary")
SUBAGENT = Skip("subagent")
EXCLUDED = Skip("denied or ignored path")


class Position(TypedDict, total=False):
    # In a file that grows
    offset: int
    size: int
    check: int
    context: Foreign
    # In Atuin's table, in a repository, and in a burst of saves
    row: int
    started: int
    tips: list[str]
    name: str
    began: int
    ended: int


@dataclass(slots=True)
class Cursor:
    """Where a unit's reader stands. The reader keeps `position` at a point it can resume from.

    It is saved once all that was read is committed, and it never holds text.
    """

    position: Position = field(default_factory=Position)
    # Of a chat: how often each prompt without an id came before that point.
    repeats: dict[str, int] = field(default_factory=dict)
    # Of a chat: the point to resume from if the record being read opens an exchange.
    here: Position | None = None


@dataclass(slots=True)
class Unit:
    """A file, or a chat in a database: read again only when its `stamp` changes.

    Records without a time are taken to lie between `began`, or the last scan, and `modified`.
    """

    pointer: str
    stamp: str
    read: Callable[[Cursor], Iterable[Record]]
    modified: float
    began: float = 0
    delay: float = 0  # how long a record may have waited to be written
    rank: int = 0  # among the stores that may hold the same record


class EndOfChat:
    """Parts the chats of a file that holds many."""


END_OF_CHAT = EndOfChat()

Record = EndOfChat | Prompt | Remark | Reply | Action | Failure | Result | Item | Skip | Unit


def each(values: Iterable[T], convert: Callable[[T], Iterable[Record]]) -> Iterator[Record]:
    """The records of each value. One of an unexpected shape is counted, and the rest go on."""
    for value in values:
        try:
            yield from convert(value)
        except MISSHAPEN:
            yield UNKNOWN


def _check_texts(*values: object) -> None:
    """A field of the wrong type must fail in its reader, where it costs only its own record."""
    for value in values:
        if not (value is None or isinstance(value, str)):
            raise TypeError(f"a text was expected, not {type(value).__name__}")


def text_of(content: Any) -> str:
    """The words in a string, a block or a list of blocks, without thinking and tool blocks."""
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, dict):
        is_text = content.get("type", "text").lower().endswith("text")
        return text_of(content.get("text")) if is_text and not content.get("thought") else ""
    return "\n".join(filter(None, map(text_of, content)))


def moment(value: Any) -> float | None:
    """Epoch seconds from an ISO time, or from a count of seconds or of their thousandths."""
    try:
        if isinstance(value, str) and not value.isdecimal():
            parsed = datetime.fromisoformat(value)
            seconds = parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()
        else:
            seconds = float(value)
    except (TypeError, ValueError):
        return None
    if seconds > _YEAR_2200:
        seconds /= 1000
    return seconds if _YEAR_1980 < seconds < _YEAR_2200 else None
