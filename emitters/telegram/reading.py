"""/search, /recent, /show and /status."""

from __future__ import annotations

from telegram import Message

from buffer import client, spool
from buffer.errors import EngramError, Refused
from buffer.observation import DELIBERATE_KINDS
from buffer.wire import Json
from emitters.telegram import replies, settings
from emitters.telegram.replies import Reply
from emitters.telegram.turn import Turn

_HITS = 5
_MOST_RECENT = 30
_VERDICTS = {"strong": "", "weak": "Only loosely related:", "none": "Nothing stored answers this."}


def search(turn: Turn, message: Message, argument: str) -> list[Reply]:
    everywhere = argument.startswith("* ") and not turn.sealed
    if not (query := argument.removeprefix("* ").strip()):
        raise Refused("write /search and what to look for")
    params = {"query": settings.without_token(query, turn.token), "limit": _HITS}
    answer = turn.ask("search", params | ({} if everywhere else turn.scope()))
    hits = answer["hits"] if answer["verdict"] != "none" else []
    parts = [_VERDICTS[answer["verdict"]], replies.cards(hits), *notices(turn, answer)]
    if "elsewhere" in answer and not turn.sealed:
        parts.append("/search * WORDS looks in every project.")
    return turn.say("\n\n".join(filter(None, parts)))


def recent(turn: Turn, message: Message, argument: str) -> list[Reply]:
    count = argument or str(_HITS)
    if not (count.isdecimal() and len(count) < 3 and 1 <= int(count) <= _MOST_RECENT):
        raise Refused(f"/recent takes a number from 1 to {_MOST_RECENT}")
    answer = turn.ask("recent", {"kind": DELIBERATE_KINDS, "limit": int(count)} | turn.scope())
    listing = replies.cards(answer["hits"]) or "Nothing is stored here yet."
    return turn.say("\n\n".join([listing, *notices(turn, answer)]))


def show(turn: Turn, message: Message, argument: str) -> list[Reply]:
    if not argument:
        raise Refused("write /show and an id")
    return turn.say(replies.card(turn.memory(argument), replies.WHOLE_TEXT))


def status(turn: Turn, message: Message, argument: str) -> list[Reply]:
    lines = [f"Project: {turn.project or 'none'}"]
    try:
        report = client.call(turn.home, "status", timeout=5)
    except EngramError:
        lines.append("The daemon is not answering. What you save is buffered on disk.")
        report = {"spool": spool.summary(turn.home), "problems": []}
    else:
        lines.append(f"Health: {report['health']}")
    if not turn.sealed:
        lines += [f"Memories: {report['memories']:,}"] if "memories" in report else []
        lines.append(f"Buffered: {report['spool']['pending']:,}")
        lines += [f"• {each['problem']} ({each['remedy']})" for each in report["problems"]]
    return turn.say("\n".join(lines))


def notices(turn: Turn, answer: Json) -> list[str]:
    """The daemon's own notices can name other projects and paths."""
    if not turn.sealed:
        return list(answer.get("notices", ()))
    pending = answer.get("pending", {})
    behind = pending.get("spool") or pending.get("index")
    return ["The latest writes may be missing from this answer."] if behind else []
