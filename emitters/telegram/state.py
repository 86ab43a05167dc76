"""What the running bot knows of itself, kept on disk for its next start and `engram status`."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

from buffer import clock, durable, locks
from buffer.api.status import Fault
from buffer.errors import Unavailable
from buffer.home import Home
from emitters.telegram import files

_REMEMBERED_UPDATES = 200  # Telegram hands over at most 100 that are unconfirmed
_REMEMBERED_STRANGERS = 20


@dataclass
class State:
    connected: bool = False
    faults: dict[str, Fault] = field(default_factory=dict)  # by activity, while they last
    last_fault: Fault | None = None
    handled: list[str] = field(default_factory=list)
    strangers: dict[str, str] = field(default_factory=dict)  # id: name
    spool_notice_sent: bool = False
    brief_sent: str | None = None
    reminded: dict[str, float] = field(default_factory=dict)  # memory: when last

    def fail(self, activity: str, kind: str, problem: str, remedy: str) -> None:
        since = self.faults[activity]["since"] if activity in self.faults else clock.now()
        fault: Fault = {"kind": kind, "problem": problem, "remedy": remedy, "since": since}
        self.faults[activity] = self.last_fault = fault

    def mark_handled(self, update: str) -> None:
        self.handled = [*self.handled, update][-_REMEMBERED_UPDATES:]

    def note_stranger(self, who: str, name: str) -> None:
        self.strangers = dict([*(self.strangers | {who: name}).items()][-_REMEMBERED_STRANGERS:])


def load(home: Home) -> State:
    return files.read(files.path_of(home, "state.json"), State) or State()


def save(home: Home, state: State) -> None:
    files.write(files.path_of(home, "state.json"), _without_redacted(home, state))


def clear_redacted(home: Home) -> None:
    if (state := load(home)) != _without_redacted(home, state):
        save(home, state)


def _without_redacted(home: Home, state: State) -> State:
    texts: list[Any] = [state.faults, state.last_fault, state.strangers]
    faults, last_fault, strangers = home.without_redacted(texts)
    return replace(state, faults=faults, last_fault=last_fault, strangers=strangers)


def take_lock(home: Home) -> int:
    """One bot a home. The lock is held until the descriptor is closed."""
    durable.make_folder(files.path_of(home))
    if (lock := locks.take(files.path_of(home, "lock"))) is None:
        raise Unavailable(f"the bot is running already (pid {running_pid(home)})")
    return lock


def running_pid(home: Home) -> int | None:
    return locks.holder(files.path_of(home, "lock"))
