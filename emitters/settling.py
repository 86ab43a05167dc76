"""At a terminal, saying what a new memory may replace, and settling that with one key."""

from __future__ import annotations

import os

from buffer import client
from buffer.api.changes import Changes, Pair, Settle
from buffer.cli.terminal import one_line, warn
from buffer.errors import Unavailable
from buffer.home import Home
from buffer.phrases import local_time

ANSWERS = {"y": False, "b": True}  # whether both hold
_MOST_OFFERED = 3
_PATIENCE_SECONDS, _SECONDS_TO_ANSWER = 2, 15
_KEYS = "[y]es, it replaces that  [b]oth hold  any other key: decide later"


def settlement(pair: Pair, key: str) -> Settle:
    return Settle(id=pair["older"]["id"], newer=pair["newer"]["id"], both=ANSWERS[key])


def offer(home: Home, saved: str) -> None:
    try:
        found = client.ask(
            home, Changes(id=saved, glance=True), timeout=_PATIENCE_SECONDS, person=True
        )
    except Unavailable as error:
        warn(f"saved, but not yet compared with earlier memories: {error}")
        return
    asking = True
    for pair in [each for each in found["pairs"] if each["newer"]["id"] == saved][:_MOST_OFFERED]:
        older = pair["older"]
        day = local_time(older["at"], "%Y-%m-%d")
        print(f"This may replace {older['id'][:8]} ({day}): {one_line(older['text'], 200)}")
        key = _answer() if asking else ""
        if asking := key in ANSWERS:
            outcome = client.ask(home, settlement(pair, key), person=True)
            print(f"{outcome['status']} {outcome['id'][:8]}: {outcome['note']}")
        else:
            print(f"Both are kept until `engram settle {older['id'][:8]} {saved[:8]} [--both]`.")


def _answer() -> str:
    from buffer.cli import keys

    if _in_a_script() or keys.typed_ahead():
        return ""
    return keys.one_key(_KEYS, seconds=_SECONDS_TO_ANSWER)


def _in_a_script() -> bool:
    """A shell makes each command that was typed the leader of the terminal's foreground."""
    try:
        return os.tcgetpgrp(0) != os.getpid()
    except OSError:  # a terminal with no job control
        return False
