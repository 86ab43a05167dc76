"""Calls from an agent on this machine, which reach the service through its socket."""

from __future__ import annotations

import os

from buffer.api.request import Request
from buffer.capture import readable
from buffer.cycles import CYCLE_VARIABLE
from buffer.home import Home
from buffer.observation import draft
from buffer.project import find_repository, is_path, typed_place
from buffer.records import Foreign, Place, Saved
from buffer.save import save
from engram import connection
from engram.mcp.call import A, Call, Read


class LocalCall(Call):
    def __init__(self, home: Home, agent: str, here: Place | None, cwd: str) -> None:
        self.home = home
        self.agent = agent
        self.here = here
        self.cwd = cwd
        self.cycle = os.environ.get(CYCLE_VARIABLE, "")

    def ask(self, request: Request[A], timeout: float = 60) -> A:
        return connection.ask(self.home, self._placed(request), timeout=timeout)

    def read(self, request: Request[Read]) -> Read:
        return connection.read(self.home, self._placed(request))

    def save(self, fields: Foreign) -> Saved:
        project = str(fields.get("project") or "")
        cwd = self._folder(project)
        event = draft(fields, self.home, source="mcp", agent=self.agent, here=self.here, cwd=cwd)
        repository = find_repository(cwd) if cwd and (is_path(project) or not project) else None
        if repository and (branch := repository.branch()):
            event["body"]["branch"] = readable(branch)
        return save(self.home, [event])[0]

    def _placed(self, request: Request[A]) -> Request[A]:
        """A path as the `project` says where the agent stands, as a working directory would."""
        cwd = self._folder(project := getattr(request, "project", ""))
        request = request.but(asker=self.agent, here=self.here, cwd=cwd)
        if "ref" in (place := typed_place(project)):
            request = request.but(project="", here=place)
        return connection.as_meant_here(request, cwd)

    def _folder(self, project: str) -> str:
        return connection.absolute_project(project) if is_path(project) else self.cwd
