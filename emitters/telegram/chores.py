"""What the bot tells its owner unasked."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass

from buffer import launch, spool
from buffer.home import Home
from emitters.telegram import planning, replies, settings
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


def spool_notice(home: Home, state: State) -> Due | None:
    """One when the spool gets stuck, and one when it moves again."""
    waiting = spool.summary(home)
    stuck = waiting["oldest_seconds"] >= _STUCK_SECONDS
    if stuck == state.spool_notice_sent:
        return None
    text = (
        f"Engram's spool has been stuck for {waiting['oldest_seconds'] // 60:.0f} minutes. "
        f"Saves waiting: {waiting['pending']:,}. They are safe on disk, but cannot be found yet. "
        "Run `engram doctor` on the computer."
        if stuck
        else "Engram's spool is moving again."
    )
    return Due(to_owner(home, text), lambda: setattr(state, "spool_notice_sent", stuck))


def daily_brief(home: Home, state: State) -> Due | None:
    """By the wall clock, so a computer that slept through its time sends it on waking, once."""
    today, now = time.strftime("%Y-%m-%d %H:%M").split()
    wanted_at = settings.load(home).brief_at
    if not wanted_at or now < wanted_at or state.brief_sent == today:
        return None
    text = planning.brief_text(launch.ask(home, planning.brief_request().but(asker="telegram")))
    return Due(to_owner(home, text), lambda: setattr(state, "brief_sent", today))


ALL = (spool_notice, daily_brief)
