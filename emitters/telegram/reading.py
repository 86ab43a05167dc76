"""/search, /recent, /show and /status."""

from __future__ import annotations

from telegram import Message

from buffer import client, spool
from buffer.api.reading import Recent, Search
from buffer.api.request import Remarks
from buffer.api.upkeep import Status
from buffer.errors import EngramError, Refused
from buffer.kinds import DELIBERATE_KINDS
from buffer.phrases import WIDEN
from emitters.telegram import replies, settings
from emitters.telegram.replies import Reply
from emitters.telegram.turn import Turn

_HITS = 5
_MOST_RECENT = 30
_WIDEN = "/search * WORDS looks in every project."
_VERDICTS = {"strong": "", "weak": "Only loosely related:", "none": "Nothing stored answers this."}


def search(turn: Turn, message: Message, argument: str) -> list[Reply]:
    everywhere = argument.startswith("* ") and not turn.sealed
    if not (query := argument.removeprefix("* ").strip()):
        raise Refused("write /search and what to look for")
    return turn.say(found(turn, query, everywhere=everywhere, nearest_too=True))


def found(turn: Turn, query: str, *, everywhere: bool = False, nearest_too: bool = False) -> str:
    request = Search(query=settings.without_token(query, turn.token), limit=_HITS)
    answer = turn.ask(request if everywhere else turn.scoped(request))
    hits = answer["hits"] if answer["verdict"] != "none" else []
    hits = [hit for hit in hits if nearest_too or hit["match"] != "none"]
    parts = [_VERDICTS[answer["verdict"]], replies.cards(hits), *notices(turn, answer)]
    return "\n\n".join(filter(None, parts))


def recent(turn: Turn, message: Message, argument: str) -> list[Reply]:
    count = argument or str(_HITS)
    if not (count.isdecimal() and len(count) < 3 and 1 <= int(count) <= _MOST_RECENT):
        raise Refused(f"/recent takes a number from 1 to {_MOST_RECENT}")
    answer = turn.ask(turn.scoped(Recent(kind=DELIBERATE_KINDS, limit=int(count))))
    listing = replies.cards(answer["hits"]) or "Nothing is stored here yet."
    return turn.say("\n\n".join([listing, *notices(turn, answer)]))


def show(turn: Turn, message: Message, argument: str) -> list[Reply]:
    if not argument:
        raise Refused("write /show and an id")
    return turn.say(replies.card(turn.memory(argument), replies.WHOLE_TEXT))


def status(turn: Turn, message: Message, argument: str) -> list[Reply]:
    try:
        report = client.ask(turn.home, Status(), timeout=5)
    except EngramError:
        health = "The daemon is not answering. What you save is buffered on disk."
        details = [f"Buffered: {spool.summary(turn.home)['pending']:,}"]
    else:
        health = f"Health: {report['health']}"
        details = [f"Memories: {report['memories']:,}", f"Buffered: {report['spool']['pending']:,}"]
        details += [f"• {each['problem']} ({each['remedy']})" for each in report["problems"]]
    lines = [f"Project: {turn.project or 'none'}", health]
    return turn.say("\n".join(lines if turn.sealed else lines + details))


def notices(turn: Turn, answer: Remarks) -> list[str]:
    """The daemon's own notices can name other projects and paths."""
    if not turn.sealed:
        return [each.replace(WIDEN, _WIDEN) for each in answer.get("notices", ())]
    behind = answer["pending"]["spool"] or answer["pending"]["index"]
    return ["The latest writes may be missing from this answer."] if behind else []
