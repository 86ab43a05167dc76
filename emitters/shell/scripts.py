"""The shell code that users load, with the path of this installation's `emit` written in."""

from __future__ import annotations

import os
import sys

from buffer.errors import EngramError, UsageError

SHELLS = ("bash", "zsh", "fish")
# The other Ctrl keys are signals, flow control, Tab, Enter and Backspace.
_LETTERS = {"alt": "abcdefghijklmnopqrstuvwxyz", "ctrl": "abefgklnoprtuvwxy"}


def hook_script(shell: str) -> str:
    if shell not in SHELLS:
        raise UsageError(f"there is no hook for {shell!r}; choose one of: {', '.join(SHELLS)}")
    return _script(f"hook.{shell}").replace("@EMIT@", quoted_emit())


def key_script(shell: str, key: str) -> str:
    """Puts `engram pick` on a key such as alt-j, unless the shell finds that key in use."""
    modifier, _, letter = (key := key.strip().lower().replace("+", "-")).partition("-")
    if len(letter) != 1 or letter not in _LETTERS.get(modifier, ""):
        raise UsageError(
            "--key takes alt- or ctrl- and a letter that the terminal leaves free, such as alt-j"
        )
    prefix = r"\e" if modifier == "alt" else r"\c" if shell == "fish" else r"\C-"
    taken = f"engram: {key} is in use and was left alone; give shell-init another --key"
    script = _script(f"key.{shell}").replace("@KEY@", prefix + letter).replace("@TAKEN@", taken)
    return script.replace("@ENGRAM@", _quoted("engram"))


def _script(name: str) -> str:
    with open(os.path.join(os.path.dirname(__file__), name), encoding="utf-8") as file:
        return file.read()


def quoted_emit() -> str:
    return _quoted("emit")


def _quoted(program: str) -> str:
    """Absolute, so that hooks outlive a change of PATH, and quoted alike for sh and fish."""
    for neighbour in (sys.argv[0], os.path.realpath(sys.argv[0]), sys.executable):
        path = os.path.join(os.path.dirname(os.path.abspath(neighbour)), program)
        if os.path.isfile(path) and os.access(path, os.X_OK):
            return "'" + "".join(f"'\\{each}'" if each in "'\\" else each for each in path) + "'"
    raise EngramError(f"`{program}` is missing from this installation; install Engram again")
