"""One request from a signed-in browser: its way to the service, and to a rendered page."""

from __future__ import annotations

from typing import TypeVar
from urllib.parse import urlencode

from aiohttp import web

from buffer.api.browsing import Outline
from buffer.api.request import Parameters, Request
from buffer.errors import Refused
from engram.net.query_string import params_of
from engram.service.core import Service
from engram.service.validation import requested, validated
from engram.web.rendering import render
from engram.web.sessions import Session

A = TypeVar("A")
P = TypeVar("P", bound=Parameters)
GLANCE_HEADER = "Engram-Glance"
ON_PURPOSE = "written on purpose"  # as a `kind` in an address, each of the deliberate ones


class PageRequest:
    def __init__(self, service: Service, session: Session, request: web.Request) -> None:
        self.service = service
        self.session = session
        self._pairs = [(name, value) for name, value in request.query.items() if value.strip()]
        self.query = dict(self._pairs)
        # The script marks what it fetches on its own: at each key, and to keep a page fresh.
        self.glance = GLANCE_HEADER in request.headers
        self.typing = request.headers.get(GLANCE_HEADER) == "typing"
        self._notices: list[str] = []
        self._position = service.log.position

    async def ask(self, request: Request[A]) -> A:
        """A person's `glance` leaves no trace. Anyone else's does."""
        params = request.but(glance=self.glance or request.glance, asker=self.session.asker).params
        answer: A = await self.service.handle(
            requested(request.route, params, person=self.session.person)
        )
        if isinstance(answer, dict):
            self._notices += answer.get("notices", ())
        return answer

    def parsed(self, kind: type[P], *, besides: tuple[str, ...] = ()) -> P:
        """The address's query. A name that is neither `kind`'s nor among `besides` is refused."""
        pairs = (pair for pair in self._pairs if pair[0] not in besides)
        return validated(kind, params_of(kind, pairs))

    def typed(self, *names: str) -> dict[str, list[str]]:
        """These parts of the query, for forms and links to keep."""
        return {
            name: [value for each, value in self._pairs if each == name]
            for name in names
            if name in self.query
        }

    def url(self, page: str = "", /, **query: object) -> str:
        given = urlencode({name: value for name, value in query.items() if value}, doseq=True)
        return f"{self.session.root}{page}?{given}".removesuffix("?")

    async def refusal(self, template: str, cause: Refused, **values: object) -> web.Response:
        """Shown under the page's form, where it can be mended."""
        return await self.page(template, cause.http_status, refusal=str(cause), **values)

    async def page(self, template: str, status: int = 200, /, **values: object) -> web.Response:
        outline = await self.ask(Outline())
        outcome = None
        if not self.glance:
            outcome, self.session.outcome = self.session.outcome, None
        return render(
            template,
            status,
            session=self.session,
            url=self.url,
            query=self.query,
            outline=outline,
            outcome=outcome,
            notices=list(dict.fromkeys(self._notices)),
            position=None if self._notices else self._position,  # a partial answer is asked again
            **values,
        )


PAGE_REQUEST = web.RequestKey("page request", PageRequest)
