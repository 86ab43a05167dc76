"""One request from a signed-in browser: its way to the service, and to a rendered page."""

from __future__ import annotations

from typing import TYPE_CHECKING
from urllib.parse import urlencode

from aiohttp import web

from buffer.wire import Json
from engram.service.validation import requested
from engram.web.rendering import render
from engram.web.sessions import Session

if TYPE_CHECKING:
    from engram.service.core import Service

GLANCE_HEADER = "Engram-Glance"


class PageRequest:
    def __init__(self, service: Service, session: Session, request: web.Request) -> None:
        self.service = service
        self.session = session
        self.query = {name: value for name, value in request.query.items() if value.strip()}
        # The script marks what it fetches on its own: at each key, and to keep a page fresh.
        self.glance = GLANCE_HEADER in request.headers
        self._notices: list[str] = []
        self._position = service.log.position

    async def call(self, operation: str, **params: object) -> Json:
        """A person's `glance` leaves no trace. Anyone else's does."""
        asking = {"glance": self.glance, **params, "asker": self.session.asker}
        answer = await self.service.handle(requested(operation, asking, person=self.session.person))
        self._notices += answer.get("notices", ())
        return answer

    def given(self, *names: str) -> Json:
        return {name: self.query[name] for name in names if name in self.query}

    def url(self, page: str = "", /, **query: object) -> str:
        given = urlencode({name: value for name, value in query.items() if value})
        return f"{self.session.root}{page}{'?' * bool(given)}{given}"

    async def page(self, template: str, **values: object) -> web.Response:
        outline = await self.call("outline")
        outcome = None
        if not self.glance:
            outcome, self.session.outcome = self.session.outcome, None
        return render(
            template,
            session=self.session,
            url=self.url,
            query=self.query,
            outline=outline,
            outcome=outcome,
            notices=list(dict.fromkeys(self._notices)),
            position=None if self._notices else self._position,  # a partial answer is asked again
            **values,
        )


VISIT = web.RequestKey("visit", PageRequest)
