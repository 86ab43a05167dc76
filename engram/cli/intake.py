"""Bringing in an export or a backup. Nothing in a file proves whose it is, so a person is asked."""

from __future__ import annotations

from buffer import caller
from buffer.api.request import A, Request
from buffer.home import Home
from engram import connection
from engram.cli import shared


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
            self._own = shared.agrees(question)

    def ask(self, request: Request[A]) -> A:
        asking = request.but(asker=caller.possible_agent())
        return connection.ask(Home(), asking, person=self._own, timeout=None)
