"""`damage.json`: what was found damaged, and what became of it. It holds no text of a memory."""

from __future__ import annotations

import logging
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import orjson

from buffer import durable
from buffer.home import Home

_FILE = "damage.json"
_SHOWN_SECONDS = 30 * 86_400
_MOST_REPAIRS = 20
_turn = threading.Lock()


@dataclass(frozen=True)
class Incident:
    time: float
    what: str
    remedy: str | None = None  # of a loss, which lowers the home's health until it is dismissed


def read(home: Home) -> list[Incident]:
    """Oldest first."""
    path = Path(home.path(_FILE))
    try:
        every = [Incident(**fields) for fields in orjson.loads(path.read_bytes())]
        return [each for each in every if each.remedy or time.time() - each.time < _SHOWN_SECONDS]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except (ValueError, TypeError):
        return [Incident(time.time(), f"{_FILE} was itself damaged", "see daemon.log for its news")]


def record(home: Home, what: str, remedy: str | None = None) -> None:
    logging.getLogger("engram").info("%s", what)
    with _turn, suppress(OSError):  # a full disk must not stop the repair
        _write(home, [*read(home), Incident(time.time(), what, remedy)])


def dismiss_losses(home: Home) -> list[Incident]:
    with _turn:
        every = read(home)
        if losses := [each for each in every if each.remedy]:
            _write(home, [replace(each, remedy=None) for each in every])
    return losses


def withdraw(home: Home, what: str) -> None:
    with _turn:
        _write(home, [each for each in read(home) if each.what != what])


def _write(home: Home, every: list[Incident]) -> None:
    kept = [each for each in every[:-_MOST_REPAIRS] if each.remedy] + every[-_MOST_REPAIRS:]
    durable.write_file(home.path(_FILE), orjson.dumps(kept))
