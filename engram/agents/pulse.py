"""When an agent's hooks were written and when it last ran one, as the times of two empty files."""

from __future__ import annotations

import os

from buffer import durable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from buffer.home import Home

WIRED, RAN = "wired", "ran"
_LONGEST_TURN_SECONDS = 3600  # for which a conversation may go on with no hook


def note(home: Home, agent: str, what: str) -> None:
    try:
        durable.make_folder(home.path("agents", what))
        with open(path := home.path("agents", what, agent), "ab"):
            os.utime(path)
    except OSError:  # a home that cannot be written can still give a brief
        pass


def noted(home: Home, agent: str, what: str) -> float:
    path = home.path("agents", what, agent)
    return os.path.getmtime(path) if os.path.exists(path) else 0


def silent_since(home: Home, agent: str) -> float | None:
    """A conversation after this time ran no hook. None where no record has been kept."""
    wired, ran = noted(home, agent, WIRED), noted(home, agent, RAN)
    return max(wired, ran + _LONGEST_TURN_SECONDS) if wired or ran else None
