"""Asking a person for one key."""

from __future__ import annotations

import os
import select
import termios
import tty

_END_OF_INPUT = (b"", b"\x04")


def one_key(prompt: str, keys: str = "", seconds: float | None = None) -> str:
    """One of `keys`, or without them any. Empty when the input or the time ends.

    Keys typed before the prompt are dropped, and so are arrows and pasted text.
    """
    before = termios.tcgetattr(0)
    try:
        tty.setcbreak(0, termios.TCSAFLUSH)
        print(prompt, end=" ", flush=True)
        while select.select([0], [], [], seconds)[0]:
            if (typed := os.read(0, 4096)) in _END_OF_INPUT:
                break
            key = typed.strip().lower().decode(errors="replace")
            if not keys or key in list(keys):
                return key
        return ""
    finally:
        termios.tcsetattr(0, termios.TCSADRAIN, before)
        print()


def typed_ahead() -> bool:
    """Whether input waits that was meant for something else, even half a line of it."""
    before = termios.tcgetattr(0)
    try:
        tty.setcbreak(0, termios.TCSANOW)
        return bool(select.select([0], [], [], 0)[0])
    finally:
        termios.tcsetattr(0, termios.TCSANOW, before)
