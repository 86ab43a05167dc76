"""The opening of the brief: what an agent needs in order to carry on."""

from __future__ import annotations

from buffer.exchange import turns
from buffer.typed import cast
from engram.recall.corrections import corrections_in
from engram.recall.standing import branch_of
from engram.recall.work_done import that_worked

TYPE_CHECKING = False
if TYPE_CHECKING:
    from buffer.api.context import Context
    from buffer.records import Memory
    from engram.recall.framing import Quotable
    from engram.recall.standing import Standing

_REQUEST, _ERROR, _COMMAND, _CORRECTION = 300, 160, 160, 300  # bytes
_MOST_CORRECTIONS, _MOST_COMMANDS = 6, 6
_SHORTEST_ENDING = 120  # a last word that is shorter does not say how things were left
_STILL_OPEN = ("still to do", "to do:", "todo", "next step", "remaining", "not yet", "left to do")
_ELLIPSIS = " … "


def opening(standing: Standing, request: Context, room: int) -> dict[str, list[Quotable]]:
    """`room` is the most bytes for one text."""
    own = standing.conversation(request.thread) if request.compacted and request.thread else []
    checkpoints = [_placed(each, standing) for each in standing.checkpoints(request.thread)]
    sections = {
        "Checkpoints": [_saying(each, shortened(each["text"], room)) for each in checkpoints]
    }
    if own:  # its summary tells how it went, and loses these
        sections["The person's corrections in this conversation"] = _corrections(own)
        sections["Commands that worked in this conversation"] = _worked(own)
    elif last := standing.last_conversation(but=request.thread):
        sections["The last conversation"] = _last(last, standing, room)
    sections["Still failing"] = [
        _saying(run.memory, shortened(run.command, _COMMAND), ("failed with", run.outcome[:_ERROR]))
        for run in standing.failing()
    ]
    return sections


def in_short(exchange: Memory, asked_room: int, ending_room: int) -> Quotable:
    """What was asked, and how it ended."""
    text = exchange["text"]
    said = [(who, text[start:end]) for who, start, end in turns(text)]
    asked = shortened(said[0][1], asked_room)
    if said[-1][0] != "agent":
        if len(said) == 1:
            return _saying(exchange, asked, ("with the answer", "(none yet)"))
        return _saying(
            exchange, asked, ("ended with the person's", shortened(said[-1][1], ending_room))
        )
    ending = said.pop()[1]
    while said[1:] and said[-1][0] == "agent" and len(ending) < _SHORTEST_ENDING:
        ending = f"{said.pop()[1]} {ending}"
    return _saying(exchange, asked, ("ended with", shortened(ending, ending_room)))


def shortened(text: str, room: int) -> str:
    """Its start, and its end or what it says is left to do, in about `room` bytes."""
    whole = " ".join(text.split())
    if len(whole.encode()) <= room:
        return whole
    head = _within(whole, room // 3)
    rest, room = whole[len(head) :], room - len((head + _ELLIPSIS).encode())
    tail = _within(rest[::-1], room)[::-1]
    skipped = rest[: len(rest) - len(tail)].lower()
    if (at := max(map(skipped.rfind, _STILL_OPEN))) >= 0 and not _leaves_open(tail):
        tail = f"{_within(rest[at:], room - len(_ELLIPSIS.encode()))} …"
    return f"{head}{_ELLIPSIS}{tail}"


def _leaves_open(text: str) -> bool:
    return any(map(text.lower().__contains__, _STILL_OPEN))


def _within(text: str, room: int) -> str:
    """Up to the last whole word that fits."""
    fitting = text.encode()[:room].decode(errors="ignore")
    words = fitting.rpartition(" ")[0]
    return words if fitting != text and len(words) > len(fitting) // 2 else fitting


def _last(conversation: list[Memory], standing: Standing, room: int) -> list[Quotable]:
    """The last request is often "commit that", which only earlier ones explain."""
    asked_room = min(_REQUEST, room)
    told = [in_short(_placed(conversation[0], standing), asked_room, room)]
    if len(conversation[0]["text"]) < room // 2:
        told += [in_short(each, asked_room // 2, room * 2 // 3) for each in conversation[1:2]]
    first = in_short(conversation[-1], asked_room * 2 // 3, 0)["text"]
    if len(conversation) > len(told) and conversation[0]["data"].get("part") != len(conversation):
        told[0] = _saying(told[0], told[0]["text"], ("in a conversation that began with", first))
    return told


def _corrections(conversation: list[Memory]) -> list[Quotable]:
    return [
        _saying(exchange, shortened(words, _CORRECTION))
        for exchange in conversation
        for words in reversed(corrections_in(exchange))
    ][:_MOST_CORRECTIONS]


def _worked(conversation: list[Memory]) -> list[Quotable]:
    return [_saying(run.memory, run.command) for run in that_worked(conversation)[:_MOST_COMMANDS]]


def _placed(memory: Memory, standing: Standing) -> Memory:
    elsewhere = (
        {} if standing.is_here(memory) else {"quotes": [("on the branch", branch_of(memory))]}
    )
    return cast("Memory", {**memory, **elsewhere})


def _saying(memory: Memory | Quotable, text: str, *quotes: tuple[str, str]) -> Quotable:
    earlier = cast("list[tuple[str, str]]", memory.get("quotes", []))
    return cast("Quotable", {**memory, "text": text, "quotes": [*earlier, *quotes]})
