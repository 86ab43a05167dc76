"""From an update to its replies. Nothing gets past here that the owner has not allowed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from telegram import CallbackQuery, Message, Update

from buffer.errors import EngramError, Refused
from buffer.home import Home
from emitters.telegram import (
    forgetting,
    granting,
    incoming,
    pairing,
    planning,
    reading,
    receipts,
    recording,
    replies,
    reviewing,
    settings,
    spans,
)
from emitters.telegram.api import log, without_secrets
from emitters.telegram.replies import Reply
from emitters.telegram.visit import Visit

_CLOSED_GROUP = "This group is closed, and nothing was saved. Open it with /allow PROJECT."
_MAYBE_SPLIT = "If your app split this text, the other parts are not saved: reply /decide to each."


def _help(visit: Visit, message: Message, argument: str) -> list[Reply]:
    opening = (
        "Only commands count in a group."
        if visit.in_group
        else "Any message or caption is saved as a note. #tags become tags, and editing a message "
        "replaces its memory."
    )
    lines = [f"/{name}: {summary}" for name, (_, summary) in _COMMANDS.items() if summary]
    return visit.say("\n".join([opening, "", *lines]))


_COMMANDS: dict[str, tuple[Callable[[Visit, Message, str], list[Reply]], str]] = {
    "decide": (recording.decide, "record a decision, or the message that you reply to"),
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
_WRITING_COMMANDS = ("decide", "todo")  # the only ones that count in an edit, or from a bot
_BUTTONS: dict[str, Callable[[Visit, CallbackQuery, str], list[Reply]]] = {
    "undo": forgetting.undo,
    "restore": forgetting.restore,
    "done": planning.done,
    "rule": reviewing.rule,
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
    visit = Visit(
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
        spans.continued(visit, message)
        if message and visit.settings.knows(visit.chat.id)
        else message
    )
    if message and (outcome := _before_admission(visit, message)):
        return outcome
    if strangers := _strangers(visit, message):
        hint = visit.say(_CLOSED_GROUP) if visit.by_owner and visit.in_group else []
        return Outcome([replies.toast(press)] if press else hint, strangers, admitted=False)
    answers = _answers(visit, press, whole, edited=bool(update.edited_message))
    return Outcome([] if user.is_bot else answers)  # two bots could answer each other for ever


def _before_admission(visit: Visit, message: Message) -> Outcome | None:
    old, new = str(visit.chat.id), message.migrate_to_chat_id
    if new and old in visit.settings.allowed:
        granting.follow_migration(visit, old, str(new))
        return Outcome()
    command = incoming.command_of(message)
    if command and (command.addressee or visit.settings.bot).lower() != visit.settings.bot.lower():
        return Outcome(admitted=False)
    if visit.in_group and not command and not _was_saved(visit, message):
        return Outcome(admitted=False)
    is_person_alone = not (visit.in_group or visit.user.is_bot)
    if command and command.name == "start" and is_person_alone:
        return _pair(visit, message, command.argument)
    return None


def _pair(visit: Visit, message: Message, code: str) -> Outcome | None:
    if not pairing.accepts(visit.settings, code):
        return None
    with settings.changing(visit.home) as visit.settings:
        visit.settings.pairing = None
        visit.settings.owner = str(visit.user.id)
        visit.settings.owner_name = incoming.name_of(visit.user)
        visit.settings.allowed.pop(visit.settings.owner, None)
    menu = [(name, summary) for name, (_, summary) in _COMMANDS.items() if summary]
    greeting = visit.say("Paired. You own this bot.") + _help(visit, message, "")
    return Outcome([*greeting, replies.menu(visit.chat.id, menu)])


def _strangers(visit: Visit, message: Message | None) -> dict[str, str]:
    """Whichever of the sender and the chat is not allowed."""
    if message and message.sender_chat:  # all who post as a chat share one user id
        return {str(message.sender_chat.id): incoming.name_of(message.sender_chat)}
    command = message and incoming.command_of(message)
    if visit.by_owner and command and command.name == "allow":
        return {}
    parties = (visit.user, visit.chat) if visit.in_group else (visit.user,)
    return {
        str(who.id): incoming.name_of(who) for who in parties if not visit.settings.knows(who.id)
    }


def _answers(
    visit: Visit, press: CallbackQuery | None, message: Message | None, *, edited: bool
) -> list[Reply]:
    try:
        if press:
            action, _, subject = (press.data or "").partition(":")
            if action not in _BUTTONS:
                raise Refused("that button no longer works")
            return _BUTTONS[action](visit, press, subject)
        assert message
        return _answer_message(visit, message, edited=edited)
    except (recording.NotSaved, OSError):
        raise
    except EngramError as error:
        text = without_secrets(str(error if isinstance(error, Refused) else visit.discreet(error)))
        if visit.user.is_bot:
            log.warning("refused %s: %s", incoming.name_of(visit.user), text)
    except Exception:  # trying again would fail again, and hold up every later message
        log.exception("update %s could not be handled", visit.update)
        text = "that failed, and may not have been saved; the bot's log has the cause"
    text = f"{text[:1].upper()}{text[1:].rstrip('.')}."
    return [replies.toast(press, text)] if press else visit.say(text)


def _answer_message(visit: Visit, message: Message, *, edited: bool) -> list[Reply]:
    command = incoming.command_of(message)
    if command is None:
        if (answered := reviewing.answer_question(visit, message)) is not None:
            return answered
        return [] if incoming.is_notice(message) else recording.note(visit, message)
    if (edited or visit.user.is_bot) and command.name not in _WRITING_COMMANDS:
        if edited and (not visit.in_group or _was_saved(visit, message)):
            raise Refused("nothing was saved or changed: an edit runs only /decide and /todo")
        return []
    if visit.in_group and command.name in _WRITING_COMMANDS and spans.is_long(message):
        visit.remarks.append(_MAYBE_SPLIT)
    if command.name in _COMMANDS:
        return _COMMANDS[command.name][0](visit, message, command.argument.strip())
    if visit.in_group and not command.addressee:
        return []  # it may be another bot's
    raise Refused(f"there is no command /{command.name[:40]}, and nothing was saved; see /help")


def _was_saved(visit: Visit, message: Message) -> bool:
    """An edit of a message that /decide recorded counts, even in a group."""
    memory = recording.memory_of(visit, message)
    return bool(message.edit_date and receipts.load(visit.home, memory))
