"""A task made by "remind me", and a message to the same chat when it is due.

The task says when, so moving, finishing or forgetting it anywhere counts. A file for each says only
whom to tell, and when the daemon is worth starting.
"""

from __future__ import annotations

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from datetime import time as time_of_day
from pathlib import Path

from buffer import client, durable, launch
from buffer.api.reading import Show
from buffer.dates.schedule import Schedule, finished, schedule_in, spoken
from buffer.errors import Refused
from buffer.home import Home
from buffer.kinds import DATED_KINDS
from buffer.records import Data, Memory
from emitters.telegram import files

_HOURS = {"afternoon": 14, "evening": 18, "night": 20, "tonight": 20}
_USUAL_HOUR = 9
_SOONEST_SECONDS = 3600  # for "today", asked when the usual hour has passed
_KEPT_SECONDS = 30 * 86_400  # for a task that is restored, or whose tick is taken back


@dataclass
class Reminder:
    chat: int
    version: str
    asked: float
    hour: int  # for a date without a time
    dates: Data  # the task's when it was last seen, and none while it is done or hidden
    changed: float = 0

    def next_time(self, sent: float = 0) -> float | None:
        """The first time after `sent`. A repeat comes whether or not the last one was done."""
        schedule = schedule_in(self.dates)
        while schedule:
            if (moment := self._time_of(schedule)) > sent:
                return moment
            schedule = schedule.after(0, None) if schedule.every else None
        return None

    def is_due(self, sent: float, now: float) -> bool:
        moment = self.next_time(sent)
        return moment is not None and moment <= now

    def _time_of(self, schedule: Schedule) -> float:
        if not schedule.all_day:
            return schedule.starts(None)
        usual = datetime.combine(schedule.due, time_of_day(self.hour)).timestamp()
        return usual if usual > self.asked else self.asked + _SOONEST_SECONDS


def arrange(
    home: Home, memory: str, chat: int, version: str, asked: float, text: str, data: Data
) -> str:
    """Gives what to tell the person."""
    part = re.search(rf"\b(?:{'|'.join(_HOURS)})\b", text.lower())
    hour, schedule = _HOURS[part[0]] if part else _USUAL_HOUR, schedule_in(data)
    reminder = Reminder(chat, version, asked, hour, schedule.fields() if schedule else {})
    files.write(_path(home, memory), reminder)
    if (moment := reminder.next_time()) is None:
        return "It has no date, so no reminder will come. Edit your message to add one."
    return f"The reminder comes {spoken(datetime.fromtimestamp(moment))}."


def remove(home: Home, memory: str) -> None:
    durable.remove(_path(home, memory))


def arranged(home: Home) -> list[str]:
    return sorted(path.stem for path in Path(files.path_of(home, "reminders")).glob("*.json"))


def due(home: Home, sent: dict[str, float]) -> Iterator[tuple[int, Memory]]:
    """The chat and the task of each. `sent` has the time of each memory's last reminder."""
    now = time.time()
    for memory in arranged(home):
        if (reminder := files.read(_path(home, memory), Reminder)) is None:
            continue
        last = sent.get(memory, 0)
        ask = launch.ask if reminder.is_due(last, now) else client.ask
        try:
            task = ask(home, Show(id=reminder.version, glance=True), person=True)
        except client.NotRunning:  # it was stopped, and nothing here is due
            continue
        except Refused:  # forgotten, expired or purged
            task = None
        schedule = schedule_in(task["data"]) if task and _is_open(task) else None
        _follow(home, memory, reminder, schedule, now)
        if task and reminder.is_due(last, now):
            yield reminder.chat, task


def _follow(home: Home, memory: str, reminder: Reminder, to: Schedule | None, now: float) -> None:
    if (dates := to.fields() if to else {}) != reminder.dates:
        reminder.dates, reminder.changed = dates, now
        files.write(_path(home, memory), reminder)
    elif not dates and now > max(reminder.asked, reminder.changed) + _KEPT_SECONDS:
        remove(home, memory)


def _is_open(task: Memory) -> bool:
    return task["state"] == "current" and task["kind"] in DATED_KINDS and not finished(task["data"])


def _path(home: Home, memory: str) -> str:
    return files.path_of(home, "reminders", f"{memory}.json")
