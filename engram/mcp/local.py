"""Calls from an agent on this machine, which reach the service through its socket."""

from __future__ import annotations

import os

from buffer.api.request import Request
from buffer.cycles import CYCLE_VARIABLE
from buffer.home import Home
from buffer.observation import draft
from buffer.project import typed_place
from buffer.records import Foreign, Place, Saved
from buffer.save import save
from engram import connection
from engram.mcp.call import A, Call, Read


class LocalCall(Call):
    def __init__(self, home: Home, agent: str, here: Place | None) -> None:
        self.home = home
        self.agent = agent
        self.here = here
        self.cycle = os.environ.get(CYCLE_VARIABLE, "")

    def ask(self, request: Request[A], timeout: float = 60) -> A:
        return connection.ask(self.home, self._placed(request), timeout=timeout)

    def read(self, request: Request[Read]) -> Read:
        return connection.read(self.home, self._placed(request))

    def save(self, fields: Foreign) -> Saved:
        event = draft(fields, self.home, source="mcp", agent=self.agent, here=self.here)
        return save(self.home, [event])[0]

    def _placed(self, request: Request[A]) -> Request[A]:
        """A path as the `project` says where the agent stands, as a working directory would."""
        request = request.but(asker=self.agent, here=self.here)
        if "ref" in (place := typed_place(getattr(request, "project", ""))):
            request = request.but(project="", here=place)
        return connection.as_meant_here(request)
