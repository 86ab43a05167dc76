"""Who gets in and what they see: /allow, /deny and /project."""

from __future__ import annotations

from telegram import Message, User

from buffer import launch
from buffer.api.reading import Recent
from buffer.errors import Refused, Unavailable
from emitters.telegram import incoming, settings
from emitters.telegram.replies import Reply
from emitters.telegram.turn import Turn


def project(turn: Turn, message: Message, argument: str) -> list[Reply]:
    if not argument:
        return turn.say(f"Project: {turn.project or 'none'}")
    turn.require_owner()
    name = None if argument.lower() == "none" else settings.project_name(argument)
    if name is None and turn.in_group and not turn.topic:
        raise Refused("a group sees one project only; name it, or close the group with /deny")
    remark = _remark_on(turn, name) if name else ""
    with settings.changing(turn.home) as turn.settings:
        turn.settings.projects.pop(turn.place, None)
        if name:
            turn.settings.projects[turn.place] = name
    return turn.say(f"Project: {turn.project or 'none'}{remark}")


def allow(turn: Turn, message: Message, argument: str) -> list[Reply]:
    """In a group: the group itself or, in reply to a message, whoever sent that."""
    turn.require_owner()
    person = _person_meant(turn, message)
    remark = _remark_on(turn, settings.project_name(argument)) if argument and not person else ""
    with settings.changing(turn.home) as changed:
        if person:
            changed.allow(str(person.id), incoming.name_of(person))
            text = f"{incoming.name_of(person)} may now use the bot."
        else:
            changed.allow(str(turn.chat.id), incoming.name_of(turn.chat), argument)
            text = (
                f"This group now sees the project {changed.projects[str(turn.chat.id)]}{remark}, "
                "and everyone here can read the answers. To let someone give commands, send "
                "/allow in reply to a message of theirs."
            )
    return turn.say(text)


def deny(turn: Turn, message: Message, argument: str) -> list[Reply]:
    turn.require_owner()
    who = _person_meant(turn, message) or turn.chat
    with settings.changing(turn.home) as changed:
        changed.deny(str(who.id))
    return turn.say(f"{incoming.name_of(who)} may no longer use the bot.")


def follow_migration(turn: Turn, old: str, new: str) -> None:
    """A group gets a new id when it becomes a supergroup, as it does on gaining topics."""
    with settings.changing(turn.home) as changed:
        changed.allow(new, changed.allowed[old], changed.projects[old])
        changed.deny(old)


def _person_meant(turn: Turn, message: Message) -> User | None:
    if not turn.in_group:
        raise Refused("send that in a group, or use `engram telegram allow` and `deny`")
    if (target := incoming.replied_to(message)) is None:
        return None
    if target.sender_chat or not target.from_user or turn.is_the_bots(target):
        raise Refused("reply to a message that a person or another bot sent in their own name")
    return target.from_user


def _remark_on(turn: Turn, name: str) -> str:
    """Refuses an ambiguous name now, rather than every later message."""
    latest = Recent(project=name, only_project=True, limit=1)
    try:
        found = launch.ask(turn.home, latest, person=True)["hits"]
    except Refused as refusal:
        raise turn.discreet(refusal) from None
    except Unavailable:
        return ""
    return "" if found else " (it has no memories yet)"
