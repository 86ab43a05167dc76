"""What the bot says when no message has come."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from buffer import launch, spool
from buffer.home import Home
from emitters.telegram import planning, reminders, replies, settings
from emitters.telegram.replies import Reply
from emitters.telegram.state import State

_STUCK_SECONDS = 3600


@dataclass
class Due:
    replies: list[Reply]
    done: Callable[[], None]  # called once they are sent


def to_owner(home: Home, text: str) -> list[Reply]:
    owner = settings.load(home).owner
    return replies.to_chat(int(owner), text) if owner else []


def spool_notice(home: Home, state: State) -> Iterator[Due]:
    """One when the spool gets stuck, and one when it moves again."""
    waiting = spool.summary(home)
    stuck = waiting["oldest_seconds"] >= _STUCK_SECONDS
    if stuck == state.spool_notice_sent:
        return
    text = (
        f"Engram's spool has been stuck for {waiting['oldest_seconds'] // 60:.0f} minutes. "
        f"Saves waiting: {waiting['pending']:,}. They are safe on disk, but cannot be found yet. "
        "Run `engram doctor` on the computer."
        if stuck
        else "Engram's spool is moving again."
    )
    yield Due(to_owner(home, text), lambda: setattr(state, "spool_notice_sent", stuck))


def daily_brief(home: Home, state: State) -> Iterator[Due]:
    """By the wall clock, so a computer that slept through its time sends it on waking, once."""
    today, now = time.strftime("%Y-%m-%d %H:%M").split()
    wanted_at = settings.load(home).brief_at
    if not wanted_at or now < wanted_at or state.brief_sent == today:
        return
    text = planning.brief_text(launch.ask(home, planning.brief_request().but(asker="telegram")))
    yield Due(to_owner(home, text), lambda: setattr(state, "brief_sent", today))


def due_reminders(home: Home, state: State) -> Iterator[Due]:
    """Those that came due while the bot was off are sent too, once each."""

    def note_sent(memory: str) -> None:
        kept = state.reminded.keys() & reminders.arranged(home)
        state.reminded = {each: state.reminded[each] for each in kept} | {memory: time.time()}

    for chat, task in reminders.due(home, state.reminded):
        if settings.load(home).knows(chat):
            yield Due(planning.reminder(chat, task), partial(note_sent, task["memory"]))


ALL = (spool_notice, daily_brief, due_reminders)
