"""/todo and /brief."""

from __future__ import annotations

import re

from telegram import CallbackQuery, Message

from buffer.api.agenda import Agenda, Brief, Done, Lately
from buffer.cli.terminal import one_line
from buffer.dates import zones
from buffer.errors import Refused
from buffer.records import Memory
from emitters.emit import due_clause
from emitters.telegram import reading, recording, replies, settings
from emitters.telegram.replies import Buttons, Reply
from emitters.telegram.turn import Turn

_LISTED = 15  # they fit one message, which a tick rewrites
_TIME_OF_DAY = re.compile(r"([01]?[0-9]|2[0-3]):([0-5][0-9])")


def todo(turn: Turn, message: Message, argument: str) -> list[Reply]:
    if argument:
        return recording.tasks(turn, message, argument)
    text, rows = _agenda(turn)
    return turn.say(text, *rows)


def done(turn: Turn, press: CallbackQuery, task: str) -> list[Reply]:
    if turn.memory(task)["id"] != task:  # a second press would move a repeating task on again
        raise Refused("that task has changed since; /todo lists it as it is now")
    answer = turn.ask(Done(id=task, zone=zones.local_name()))
    outcome = f"{answer['status'].capitalize()}: {one_line(answer['text'], 80)}"
    remark = f" ({answer['note']})" if "note" in answer else due_clause(answer, "next due")
    text, rows = _agenda(turn)
    return replies.rewrite(press, f"{outcome}{remark}\n\n{text}", *rows)


def reminder(chat: int, task: Memory) -> list[Reply]:
    button = replies.keyboard({"Done": f"done:{task['id']}"})
    return replies.to_chat(chat, f"Reminder: {one_line(task['text'], 1000)}", button)


def brief(turn: Turn, message: Message, argument: str) -> list[Reply]:
    """It quotes commands and conversations too, so it is for the owner alone."""
    turn.require_owner(alone=True)
    first, _, rest = " ".join(argument.lower().split()).partition(" ")
    if first != "daily":
        return turn.say(brief_text(turn.ask(brief_request(argument))))
    if not (match := _TIME_OF_DAY.fullmatch(rest)) and rest != "off":
        raise Refused("write /brief daily 08:00, on the 24-hour clock, or /brief daily off")
    with settings.changing(turn.home) as changed:
        changed.brief_at = f"{match[1]:0>2}:{match[2]}" if match else None
    when = f"comes daily at {changed.brief_at}, {zones.local_name()} time" if match else "is off"
    return turn.say(f"The summary {when}.")


def brief_request(since: str = "") -> Brief:
    return Brief(since=since or Brief.since, zone=zones.local_name(), text=True)


def brief_text(answer: Lately) -> str:
    return "\n\n".join([answer["text"].replace("`engram review`", "/review"), *answer["notices"]])


def _agenda(turn: Turn) -> tuple[str, list[Buttons]]:
    request = Agenda(limit=_LISTED, zone=zones.local_name(), text=True)
    answer = turn.ask(turn.scoped(request) if turn.sealed else request.but(all_projects=True))
    rows: list[Buttons] = [
        {f"Done: {one_line(item['text'], 40)}": f"done:{item['id']}"} for item in answer["hits"]
    ]
    return "\n\n".join([answer["text"], *reading.notices(turn, answer)]), rows
