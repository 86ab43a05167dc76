"""Calls from an agent on this machine, which reach the service through its socket."""

from __future__ import annotations

import os

from buffer.api.filters import Filters
from buffer.cycles import CYCLE_VARIABLE
from buffer.home import Home
from buffer.observation import draft
from buffer.project import Place, typed_place
from buffer.save import save
from buffer.wire import Json
from engram import connection
from engram.mcp.call import Call


class LocalCall(Call):
    def __init__(self, home: Home, agent: str, here: Place | None) -> None:
        self.home = home
        self.agent = agent
        self.here = here
        self.cycle = os.environ.get(CYCLE_VARIABLE, "")

    def ask(self, query: str, /, **params: object) -> Json:
        return connection.query(self.home, query, self._placed(params))

    def do(self, operation: str, /, timeout: float = 60, **params: object) -> Json:
        return connection.call(self.home, operation, self._placed(params), timeout=timeout)

    def save(self, fields: Json) -> Json:
        event = draft(fields, self.home, source="mcp", agent=self.agent, here=self.here)
        return save(self.home, [event])[0]

    def _placed(self, params: Json) -> Json:
        """A path as the `project` says where the agent stands, as a working directory would."""
        params = params | {"asker": self.agent, "here": self.here}
        if "ref" in (place := typed_place(params.get("project", "").strip())):
            params |= {"project": "", "here": place}
        return params | connection.as_meant_here(Filters(since=params.get("since"))).params
