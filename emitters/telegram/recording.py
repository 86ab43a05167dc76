"""Messages into memories. A message's ids give its key, and an update's give the event's id."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import count

from telegram import Message

from buffer import jots, policy
from buffer.api.erasing import Forget
from buffer.caller import CONFIRMED, EVIDENCE, PERSON
from buffer.cli.terminal import one_line
from buffer.dates import zones
from buffer.errors import EngramError, Refused
from buffer.events import key_id
from buffer.jots import Jot
from buffer.observation import MAX_TAGS, apply_policy, dates_of, draft
from buffer.records import Draft, Saved
from buffer.save import save
from emitters.emit import due_clause
from emitters.telegram import incoming, receipts, reminders, settings, settling, spans
from emitters.telegram.receipts import Receipt
from emitters.telegram.replies import Buttons, Reply
from emitters.telegram.turn import Turn

_PATIENCE_SECONDS = 5  # a phone can wait for the daemon's answer, where a prompt cannot
_OF_TEXT = ("decide", "note")
ONLY_TEXT = "Only its text is kept."
_BUFFERED = "Buffered: the daemon is not answering. It is safe on disk, and will be filed later."
_NOT_THE_QUOTED = "It holds your words. /decide alone records the message that you reply to."


class NotSaved(Exception):
    """Neither the daemon nor the spool took it, so its update must stay with Telegram."""


def memory_of(turn: Turn, message: Message, piece: int = 0) -> str:
    return key_id(None, _key_of(turn, message, piece))


def note(turn: Turn, message: Message) -> list[Reply]:
    """A new message in a private chat, or an edit of any that was saved."""
    if not incoming.text_of(message).strip():
        if _receipt(turn, message).version:
            turn.remarks.append("Its earlier text stays; reply /forget to hide that.")
        raise Refused("nothing was saved: Engram keeps text and captions only")
    return _record(turn, message, _receipt(turn, message), cause=message)


def note_as_told(turn: Turn, message: Message, argument: str) -> list[Reply]:
    """Also what would else be taken for a question or a reminder."""
    if not argument:
        raise Refused("write /note and the text")
    return note(turn, message)


def decide(turn: Turn, message: Message, argument: str) -> list[Reply]:
    if any(not word.startswith("#") for word in argument.split()):
        receipt = replace(_receipt(turn, message), kind="decision")
        remarks = [_NOT_THE_QUOTED] if incoming.replied_to(message) else []
        return _record(turn, message, receipt, message, remarks)
    if (target := incoming.replied_to(message)) is None:
        raise Refused("write /decide and the decision, or send /decide in reply to a message")
    if turn.is_the_bots(target):
        raise Refused("that message is the bot's own; reply to the one that holds the decision")
    if not incoming.text_of(target).strip():
        raise Refused("that message has no text")
    target, receipt = spans.continued(turn, target), _receipt(turn, target)
    tags = receipt.tags + incoming.tags_of(message, public_text(turn, argument))
    return _record(turn, target, replace(receipt, kind="decision", tags=tags), cause=message)


def tasks(turn: Turn, message: Message, argument: str) -> list[Reply]:
    """Dates count from when the message was written, however late it arrives."""
    text, written = settings.without_token(argument, turn.token), message.date.timestamp()
    reminding = bool(jots.REMIND_ME.match(text)) and not (turn.in_group or turn.user.is_bot)
    split = jots.reminders_in if reminding else partial(jots.memories_in, default_kind="task")
    pieces, remarks = split(text, written, zone=zones.local_name())
    receipt = _receipt(turn, message)
    drafts = {n: _draft(turn, message, receipt, each, n) for n, each in enumerate(pieces)}
    changed = {
        n: event
        for n, event in drafts.items()
        if not message.edit_date or _is_news(turn, message, event, n)
    }
    results = _stored(turn, list(changed.values()), message)
    lines: list[str] = []
    rows: list[Buttons] = []
    for (n, event), result in zip(changed.items(), results, strict=True):
        kind, memory = pieces[n]["kind"], memory_of(turn, message, n)
        words = one_line(public_text(turn, pieces[n]["text"]), 60)
        if "note" in result:
            lines.append(f"Not saved: {words} ({_reason(result)}).")
            continue
        kept = replace(receipt, kind=kind, version=result["id"], digest=_digest(event))
        receipts.save(turn.home, memory, kept)
        due = due_clause(dates_of(event["body"]))
        lines.append(f"Saved {kind} {_named(result)}: {words}{due}")
        if reminding:
            chat, data = turn.chat.id, pieces[n].get("data", {})
            lines.append(
                reminders.arrange(turn.home, memory, chat, result["id"], written, text, data)
            )
        rows.append({f"Undo: {one_line(words, 40)}": f"undo:{memory}"})
    lines += _forget_pieces(turn, message, first=len(pieces))
    return turn.say("\n".join([*lines, *remarks, *_warnings(results)]), *rows) if lines else []


def _record(
    turn: Turn, message: Message, receipt: Receipt, cause: Message, remarks: Sequence[str] = ()
) -> list[Reply]:
    command = incoming.command_of(message)
    text = command.argument if command and command.name in _OF_TEXT else incoming.text_of(message)
    fields: Jot = {"text": settings.without_token(text, turn.token), "kind": receipt.kind}
    event = _draft(turn, message, receipt, fields)
    if cause.edit_date and not _is_news(turn, message, event):
        return []
    (result,) = _stored(turn, [event], cause)
    if result.get("proposed"):
        return turn.say(f"Proposed {result['id'][:8]}: {result['note']}.")
    if "note" in result:  # it was forgotten, rejected or purged
        return turn.say(f"Not saved: {_reason(result)}. Send it as a new message.")
    is_edit = bool(receipt.version and message is cause and message.edit_date)
    if result["status"] == "duplicate" and receipt.version:
        return turn.say(f"Saved already, as {result['id'][:8]}.")
    memory = memory_of(turn, message)
    receipts.save(turn.home, memory, replace(receipt, version=result["id"], digest=_digest(event)))
    dropped = _forget_pieces(turn, message, first=1)
    if incoming.holds_media(message):
        turn.remarks.append(ONLY_TEXT)
    is_evidence = result["trust"] == EVIDENCE
    source = f", as evidence from {incoming.author_of(message)}" if is_evidence else ""
    headline = f"{'Updated' if is_edit else 'Saved'} {receipt.kind} {_named(result)}{source}."
    button = {"Forget" if is_edit else "Undo": f"undo:{memory}"}
    said = turn.say("\n".join([headline, *dropped, *remarks, *_warnings([result])]), button)
    return said + (
        settling.after_saving(turn, result["id"]) if result["status"] == "stored" else []
    )


def _is_news(turn: Turn, message: Message, event: Draft, piece: int = 0) -> bool:
    """Telegram also reports edits that change no word. Saving one would undo later corrections."""
    earlier = receipts.load(turn.home, memory_of(turn, message, piece))
    return not (earlier and earlier.digest == _digest(event))


def _digest(event: Draft) -> str:
    body = apply_policy(event)[0]["body"]
    return key_id(body["key"], repr([body.get(name) for name in ("kind", "text", "tags", "data")]))


def _forget_pieces(turn: Turn, message: Message, first: int) -> list[str]:
    """The tasks that an edit took out of a /todo. Gives a line on each."""
    lines = []
    for piece in count(first):
        memory = memory_of(turn, message, piece)
        if (receipt := receipts.load(turn.home, memory)) is None:
            break
        answer = turn.ask(Forget(id=receipt.version))
        receipts.remove(turn.home, memory)
        verb = "Proposed to forget" if answer["status"] == "proposed" else "Forgot"
        lines.append(f"{verb} {receipt.kind} {answer['id'][:8]}.")
    return lines


def _receipt(turn: Turn, message: Message) -> Receipt:
    earlier = receipts.load(turn.home, memory_of(turn, message))
    return earlier or Receipt(turn.chat.id, turn.user.id, turn.project)


def _key_of(turn: Turn, message: Message, piece: int) -> str:
    """Message ids count up for each bot and chat. Hashed, so that the policy never masks one."""
    return "tg/" + key_id(turn.bot_id, f"{message.chat.id}/{message.message_id}/{piece}")


def _draft(turn: Turn, message: Message, receipt: Receipt, fields: Jot, piece: int = 0) -> Draft:
    """Confirmed takes both the owner's words and the owner's wish to keep them."""
    confirmed = (
        turn.by_owner
        and receipt.recorder == turn.user.id
        and message.from_user == turn.user
        and incoming.is_own_words(message)
    )
    public = public_text(turn, fields["text"])
    forwarder = incoming.name_of(message.from_user) if message.forward_origin else None
    provenance = {
        "project": receipt.project,
        "tags": list(dict.fromkeys(incoming.tags_of(message, public) + receipt.tags))[:MAX_TAGS],
        "thread": turn.thread,
        "key": _key_of(turn, message, piece),
        "at": message.date.timestamp(),
        "data": fields.get("data", {})
        | {"links": incoming.links_of(message, public) or None, "forwarded_by": forwarder},
    }
    return draft(
        {**fields, **provenance},
        turn.home,
        source="telegram",
        agent=PERSON if confirmed else incoming.author_of(message),
        trust=CONFIRMED if confirmed else EVIDENCE,
        global_key=True,
    )


def _stored(turn: Turn, events: Sequence[Draft], cause: Message) -> list[Saved]:
    """The safe save, under the ids that a redelivery of `cause` would be given again."""
    update = f"{turn.update}/{cause.message_id}/{cause.edit_date}"
    drafts = [event | {"id": key_id(event["body"]["key"], update)} for event in events]
    try:
        return save(turn.home, drafts, patience=_PATIENCE_SECONDS)
    except Refused as refusal:
        raise Refused(f"nothing was saved: {turn.discreet(refusal)}") from None
    except EngramError as error:
        raise NotSaved(str(error)) from error


def public_text(turn: Turn, text: str) -> str:
    return policy.mask(settings.without_token(text, turn.token))[0]


def _named(result: Saved) -> str:
    return " in ".join(filter(None, [result["id"][:8], result["project"]]))


def _reason(result: Saved) -> str:
    """Without the key that it may start with, which means nothing to a person."""
    return result["note"].rpartition(": ")[2]


def _warnings(results: Sequence[Saved]) -> list[str]:
    lines = [_BUFFERED] if any(result["status"] == "buffered" for result in results) else []
    if masked := dict.fromkeys(name for result in results for name in result.get("masked", ())):
        lines.append(f"Left out: {', '.join(masked)}. The message in this chat still holds it.")
    return lines
