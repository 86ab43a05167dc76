"""From an update to its replies. Nothing gets past here that the owner has not allowed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from telegram import CallbackQuery, Message, Update

from buffer import jots
from buffer.errors import EngramError, Refused
from buffer.home import Home
from emitters.telegram import (
    forgetting,
    granting,
    incoming,
    pairing,
    planning,
    questions,
    reading,
    receipts,
    recording,
    replies,
    reviewing,
    settings,
    settling,
    spans,
)
from emitters.telegram.api import log, without_secrets
from emitters.telegram.replies import Reply
from emitters.telegram.turn import Turn

_CLOSED_GROUP = "This group is closed, and nothing was saved. Open it with /allow PROJECT."
_MAYBE_SPLIT = "If your app split this text, the other parts are not saved: reply /decide to each."


def _help(turn: Turn, message: Message, argument: str) -> list[Reply]:
    opening = (
        "Only commands count in a group."
        if turn.in_group
        else 'A question is answered. "Remind me to call the bank tomorrow 10am" sets a reminder. '
        "Any other message or caption is saved as a note. #tags become tags, and editing a message "
        "replaces its memory."
    )
    lines = [f"/{name}: {summary}" for name, (_, summary) in _COMMANDS.items() if summary]
    return turn.say("\n".join([opening, "", *lines]))


_COMMANDS: dict[str, tuple[Callable[[Turn, Message, str], list[Reply]], str]] = {
    "decide": (recording.decide, "record a decision, or the message that you reply to"),
    "note": (recording.note_as_told, "save a note, even if it reads as a question"),
    "search": (reading.search, "find memories"),
    "recent": (reading.recent, "list the latest memories"),
    "show": (reading.show, "show all of the memory with an id"),
    "forget": (forgetting.forget, "hide the memory with an id, or the one that you reply to"),
    "todo": (planning.todo, "list what is due, or add tasks: dentist Tuesday 2pm"),
    "brief": (planning.brief, "sum up the last day; add daily 08:00 to get it each morning"),
    "review": (reviewing.review, "rule on what agents and other people wrote"),
    "project": (granting.project, "name the project of this chat or topic, or none"),
    "allow": (granting.allow, "open a group to a project or, in a reply, let that person in"),
    "deny": (granting.deny, "close a group or, in a reply, shut that person out"),
    "status": (reading.status, "say whether Engram is well"),
    "help": (_help, "list the commands"),
    "start": (_help, ""),
}
_WRITING_COMMANDS = ("decide", "note", "todo")  # the only ones that count in an edit, or from a bot
_BUTTONS: dict[str, Callable[[Turn, CallbackQuery, str], list[Reply]]] = {
    "undo": forgetting.undo,
    "restore": forgetting.restore,
    "done": planning.done,
    "save": questions.save,
    "rule": reviewing.rule,
    "settle": settling.settle,
}


@dataclass
class Outcome:
    replies: list[Reply] = field(default_factory=list)
    strangers: dict[str, str] = field(default_factory=dict)
    admitted: bool = True


def handle(home: Home, token: str, update: Update) -> Outcome:
    """Raises only if the update must be handled again."""
    press, message = update.callback_query, update.message or update.edited_message
    anchor = press.message if press else message
    user = press.from_user if press else message.from_user if message else None
    if anchor is None or user is None:
        return Outcome(admitted=False)
    turn = Turn(
        home,
        settings.load(home),
        token,
        update.update_id,
        user,
        anchor.chat,
        replies.topic_of(anchor),
        answering=message.message_id if message else None,
    )
    # Also where it is not saved now: a later /decide may record it, or a part that follows it.
    whole = (
        spans.continued(turn, message) if message and turn.settings.knows(turn.chat.id) else message
    )
    if message and (outcome := _before_admission(turn, message)):
        return outcome
    if strangers := _strangers(turn, message):
        hint = turn.say(_CLOSED_GROUP) if turn.by_owner and turn.in_group else []
        return Outcome([replies.toast(press)] if press else hint, strangers, admitted=False)
    answers = _answers(turn, press, whole, edited=bool(update.edited_message))
    return Outcome([] if user.is_bot else answers)  # two bots could answer each other for ever


def _before_admission(turn: Turn, message: Message) -> Outcome | None:
    old, new = str(turn.chat.id), message.migrate_to_chat_id
    if new and old in turn.settings.allowed:
        granting.follow_migration(turn, old, str(new))
        return Outcome()
    command = incoming.command_of(message)
    if command and (command.addressee or turn.settings.bot).lower() != turn.settings.bot.lower():
        return Outcome(admitted=False)
    if turn.in_group and not command and not _was_saved(turn, message):
        return Outcome(admitted=False)
    is_person_alone = not (turn.in_group or turn.user.is_bot)
    if command and command.name == "start" and is_person_alone:
        return _pair(turn, message, command.argument)
    return None


def _pair(turn: Turn, message: Message, code: str) -> Outcome | None:
    if not pairing.accepts(turn.settings, code):
        return None
    with settings.changing(turn.home) as turn.settings:
        turn.settings.pairing = None
        turn.settings.owner = str(turn.user.id)
        turn.settings.owner_name = incoming.name_of(turn.user)
        turn.settings.allowed.pop(turn.settings.owner, None)
    menu = [(name, summary) for name, (_, summary) in _COMMANDS.items() if summary]
    greeting = turn.say("Paired. You own this bot.") + _help(turn, message, "")
    return Outcome([*greeting, replies.menu(turn.chat.id, menu)])


def _strangers(turn: Turn, message: Message | None) -> dict[str, str]:
    """Whichever of the sender and the chat is not allowed."""
    if message and message.sender_chat:  # all who post as a chat share one user id
        return {str(message.sender_chat.id): incoming.name_of(message.sender_chat)}
    command = message and incoming.command_of(message)
    if turn.by_owner and command and command.name == "allow":
        return {}
    parties = (turn.user, turn.chat) if turn.in_group else (turn.user,)
    return {
        str(who.id): incoming.name_of(who) for who in parties if not turn.settings.knows(who.id)
    }


def _answers(
    turn: Turn, press: CallbackQuery | None, message: Message | None, *, edited: bool
) -> list[Reply]:
    try:
        if press:
            action, _, subject = (press.data or "").partition(":")
            if action not in _BUTTONS:
                raise Refused("that button no longer works")
            return _BUTTONS[action](turn, press, subject)
        assert message
        return _answer_message(turn, message, edited=edited)
    except (recording.NotSaved, OSError):
        raise
    except EngramError as error:
        text = without_secrets(str(error if isinstance(error, Refused) else turn.discreet(error)))
        if turn.user.is_bot:
            log.warning("refused %s: %s", incoming.name_of(turn.user), text)
    except Exception:  # trying again would fail again, and hold up every later message
        log.exception("update %s could not be handled", turn.update)
        text = "that failed, and may not have been saved; the bot's log has the cause"
    text = f"{text[:1].upper()}{text[1:].rstrip('.')}."
    return [replies.toast(press, text)] if press else turn.say(text)


def _answer_message(turn: Turn, message: Message, *, edited: bool) -> list[Reply]:
    command = incoming.command_of(message)
    if command is None:
        if (answered := reviewing.answer_question(turn, message)) is not None:
            return answered
        return [] if incoming.is_notice(message) else _plain_message(turn, message)
    if (edited or turn.user.is_bot) and command.name not in _WRITING_COMMANDS:
        if edited and (not turn.in_group or _was_saved(turn, message)):
            raise Refused(
                "nothing was saved or changed: an edit runs only /decide, /note and /todo"
            )
        return []
    if turn.in_group and command.name in _WRITING_COMMANDS and spans.is_long(message):
        turn.remarks.append(_MAYBE_SPLIT)
    if command.name in _COMMANDS:
        return _COMMANDS[command.name][0](turn, message, command.argument.strip())
    if turn.in_group and not command.addressee:
        return []  # it may be another bot's
    raise Refused(f"there is no command /{command.name[:40]}, and nothing was saved; see /help")


def _plain_message(turn: Turn, message: Message) -> list[Reply]:
    """Only a person's own words, in a private chat, can ask for something."""
    if turn.in_group or turn.user.is_bot or not incoming.is_own_words(message):
        return recording.note(turn, message)
    text = incoming.text_of(message)
    public = recording.public_text(turn, text)
    if jots.REMIND_ME.match(text) and not questions.asks_to_recall(public):
        if incoming.holds_media(message):
            turn.remarks.append(recording.ONLY_TEXT)
        return recording.tasks(turn, message, text)
    is_to_keep = incoming.holds_media(message) or message.checklist or _was_saved(turn, message)
    if not is_to_keep and len(text) <= questions.LONGEST and questions.is_question(public):
        return questions.answer(turn, public)
    return recording.note(turn, message)


def _was_saved(turn: Turn, message: Message) -> bool:
    """An edit of a message that /decide recorded counts, even in a group."""
    memory = recording.memory_of(turn, message)
    return bool(message.edit_date and receipts.load(turn.home, memory))
