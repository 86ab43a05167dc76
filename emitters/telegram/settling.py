"""What a memory may replace, with buttons that settle it. The buttons carry all of the state."""

from __future__ import annotations

import re

from telegram import CallbackQuery

from buffer.api.changes import Changes, Pair, Settle
from buffer.errors import EngramError, Refused
from emitters.telegram import replies
from emitters.telegram.api import log
from emitters.telegram.replies import Reply
from emitters.telegram.turn import Turn

_MOST_OFFERED = 3
_ID_DIGITS = 16  # a button holds 64 bytes


def after_saving(turn: Turn, saved: str) -> list[Reply]:
    """Only to the owner alone, since the older memory may be of any project."""
    try:
        pairs = [] if turn.sealed else turn.ask(Changes(id=saved, glance=True))["pairs"]
    except EngramError as error:  # the memory is safe, and /review will offer the same
        log.warning("not compared with earlier memories: %s", error)
        return []
    own = [pair for pair in pairs if pair["newer"]["id"] == saved][:_MOST_OFFERED]
    return [reply for pair in own for reply in _offer(turn, pair, "That")]


def waiting(turn: Turn) -> list[Reply]:
    found = turn.ask(Changes(limit=_MOST_OFFERED))
    offers = [
        reply
        for pair in found["pairs"]
        for reply in _offer(turn, pair, f"{replies.card(pair['newer'], 600)}\n\nThat")
    ]
    more = found["total"] - len(found["pairs"])
    return offers + (turn.say(f"{more:,} more: settle these, then /review again.") if more else [])


def settle(turn: Turn, press: CallbackQuery, subject: str) -> list[Reply]:
    turn.require_owner(alone=True)
    if not (match := re.fullmatch(r"(replaces|both):(\w+):(\w+)", subject)):
        raise Refused("that button no longer works")
    older, newer = match[2], match[3]
    turn.ask(Settle(id=older, newer=newer, both=match[1] == "both"))
    if match[1] == "both":
        return replies.rewrite(press, f"Both {older[:8]} and {newer[:8]} hold.")
    return replies.rewrite(
        press, f"{newer[:8]} replaces {older[:8]}.", {"Restore": f"restore:{older}"}
    )


def _offer(turn: Turn, pair: Pair, newer: str) -> list[Reply]:
    ids = f"{pair['older']['id'][:_ID_DIGITS]}:{pair['newer']['id'][:_ID_DIGITS]}"
    buttons = {"Replaces it": f"settle:replaces:{ids}", "Both hold": f"settle:both:{ids}"}
    return turn.say(f"{newer} may replace:\n{replies.card(pair['older'], 600)}", buttons)
