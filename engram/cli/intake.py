"""Bringing in an export or a backup. Nothing in a file proves whose it is, so a person is asked."""

from __future__ import annotations

import sys

from buffer import caller
from buffer.cli.terminal import printable
from buffer.home import Home
from buffer.wire import Json
from engram import connection


class Intake:
    """The file speaks with a person's authority only once they have called it their own."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._own = False

    def ask_whose(self, confirmed: int) -> None:
        if confirmed and caller.is_person():
            question = (
                f"{self._path} marks {confirmed:,} of its events as confirmed, and agents follow "
                "confirmed memories. Anyone else's come in as evidence.\nIs this file your own?"
            )
            print(printable(f"{question} [y/N] "), end="", file=sys.stderr, flush=True)
            self._own = sys.stdin.readline().strip().lower() in ("y", "yes")

    def call(self, operation: str, params: Json) -> Json:
        asking = params | {"asker": caller.possible_agent()}
        return connection.call(Home(), operation, asking, person=self._own, timeout=None)
