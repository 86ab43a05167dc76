"""/todo and /brief."""

from __future__ import annotations

import re

from telegram import CallbackQuery, Message

from buffer.cli.terminal import one_line
from buffer.dates import zones
from buffer.errors import Refused
from buffer.wire import Json
from emitters.emit import due_clause
from emitters.telegram import reading, recording, replies, settings
from emitters.telegram.replies import Buttons, Reply
from emitters.telegram.visit import Visit

_LISTED = 15  # they fit one message, which a tick rewrites
_TIME_OF_DAY = re.compile(r"([01]?[0-9]|2[0-3]):([0-5][0-9])")


def todo(visit: Visit, message: Message, argument: str) -> list[Reply]:
    if argument:
        return recording.tasks(visit, message, argument)
    text, rows = _agenda(visit)
    return visit.say(text, *rows)


def done(visit: Visit, press: CallbackQuery, task: str) -> list[Reply]:
    if visit.memory(task)["id"] != task:  # a second press would move a repeating task on again
        raise Refused("that task has changed since; /todo lists it as it is now")
    answer = visit.ask("done", {"id": task, "zone": zones.local_name()})
    outcome = f"{answer['status'].capitalize()}: {one_line(answer['text'], 80)}"
    remark = f" ({answer['note']})" if "note" in answer else due_clause(answer, "next due")
    text, rows = _agenda(visit)
    return replies.rewrite(press, f"{outcome}{remark}\n\n{text}", *rows)


def brief(visit: Visit, message: Message, argument: str) -> list[Reply]:
    """It quotes commands and conversations too, so it is for the owner alone."""
    visit.require_owner(alone=True)
    first, _, rest = " ".join(argument.lower().split()).partition(" ")
    if first != "daily":
        return visit.say(brief_text(visit.ask("brief", brief_params(argument))))
    if not (match := _TIME_OF_DAY.fullmatch(rest)) and rest != "off":
        raise Refused("write /brief daily 08:00, on the 24-hour clock, or /brief daily off")
    with settings.changing(visit.home) as changed:
        changed.brief_at = f"{match[1]:0>2}:{match[2]}" if match else None
    when = f"comes daily at {changed.brief_at}, {zones.local_name()} time" if match else "is off"
    return visit.say(f"The brief {when}.")


def brief_params(since: str | None = None) -> Json:
    return {"since": since, "zone": zones.local_name(), "text": True}


def brief_text(answer: Json) -> str:
    return "\n\n".join([answer["text"].replace("`engram review`", "/review"), *answer["notices"]])


def _agenda(visit: Visit) -> tuple[str, list[Buttons]]:
    scope = visit.scope() if visit.sealed else {"all_projects": True}
    params = {"limit": _LISTED, "zone": zones.local_name(), "text": True}
    answer = visit.ask("agenda", scope | params)
    rows: list[Buttons] = [
        {f"Done: {one_line(item['text'], 40)}": f"done:{item['id']}"} for item in answer["hits"]
    ]
    return "\n\n".join([answer["text"], *reading.notices(visit, answer)]), rows
