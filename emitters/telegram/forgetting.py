"""/forget, and the buttons that undo a save and bring it back."""

from __future__ import annotations

from telegram import CallbackQuery, Message

from buffer.api.erasing import Forget, Hid, Restore
from buffer.api.reading import History
from buffer.errors import Conflict, Forbidden, NotFound, Refused
from buffer.events import is_id
from buffer.phrases import plural
from emitters.telegram import incoming, receipts, recording, replies
from emitters.telegram.replies import Buttons, Reply
from emitters.telegram.turn import UNSEEN, Turn


def forget(turn: Turn, message: Message, argument: str) -> list[Reply]:
    if not argument and (target := incoming.replied_to(message)):
        receipt = receipts.load(turn.home, recording.memory_of(turn, target))
        argument = receipt.version if receipt else ""
    if not argument:
        raise Refused("write /forget and an id, or send /forget in reply to a saved message")
    answer = turn.ask(Forget(id=turn.memory(argument)["id"]))
    return turn.say(*_forgotten(turn, answer))


def undo(turn: Turn, press: CallbackQuery, memory: str) -> list[Reply]:
    """A client can send any data with a press, so the receipt says who may undo what."""
    receipt = receipts.load(turn.home, memory) if is_id(memory) else None
    if receipt is None or receipt.chat != turn.chat.id:
        raise NotFound(UNSEEN)
    if not turn.by_owner and receipt.recorder != turn.user.id:
        raise Forbidden("only the owner or whoever saved it can undo that")
    saved, past = receipt.version, turn.ask(History(id=receipt.version, glance=True))
    if any(each["id"] == saved and each["state"] == "replaced" for each in past["versions"]):
        raise Conflict(
            f"memory {saved[:8]} was changed outside this chat, so nothing was done; "
            f"/forget {saved[:8]} forgets it as it is now"
        )
    return replies.rewrite(press, *_forgotten(turn, turn.ask(Forget(id=saved, seen=past["seen"]))))


def restore(turn: Turn, press: CallbackQuery, version: str) -> list[Reply]:
    turn.require_owner()
    answer = turn.ask(Restore(id=version))
    return replies.rewrite(press, _done("Restored", answer))


def _forgotten(turn: Turn, answer: Hid) -> tuple[str, Buttons]:
    if answer["status"] == "proposed":
        return f"Proposed to forget {answer['id'][:8]}: {answer['note']}.", {}
    button = {"Restore": f"restore:{answer['id']}"} if turn.by_owner else {}
    return _done("Forgot", answer), button


def _done(verb: str, answer: Hid) -> str:
    count = answer.get("derived")
    derived = f", with {plural(count, 'memory')} derived from it" if count else ""
    note = f"; {answer['note']}" if "note" in answer else ""
    return f"{verb} {answer['id'][:8]}{derived}{note}."
