"""Who is on the other end of a request, and so what they may ask of the service."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, TypeVar

from aiohttp import web
from aiohttp.typedefs import Middleware

from buffer.api.request import READ, WRITE, Request
from buffer.api.writing import Observe
from buffer.client import PERSON_HEADER
from buffer.errors import Refused
from buffer.home import Home
from buffer.project import is_path
from buffer.records import Foreign
from engram.net import tokens, withheld
from engram.net.exchange import Handler, failure
from engram.net.withheld import Page
from engram.service.core import Service
from engram.service.validation import requested

A = TypeVar("A")


class HttpCaller(ABC):
    @abstractmethod
    async def call(self, service: Service, route: str, params: Foreign) -> Any:
        """Check the request and this caller's rights, and answer it."""

    async def ask(self, service: Service, request: Request[A]) -> A:
        answer: A = await self.call(service, request.route, request.params)
        return answer

    async def readable(self, service: Service, page: Page) -> Page:
        return page

    def is_welcome(self) -> bool:
        return True


class LocalCaller(HttpCaller):
    """A program on this machine, on the home's own socket."""

    def __init__(self, request: web.Request) -> None:
        self._person = request.headers.get(PERSON_HEADER) == "1"

    async def call(self, service: Service, route: str, params: Foreign) -> Any:
        return await service.handle(requested(route, params, person=self._person))


class TokenHolder(HttpCaller):
    """The holder of a token. It is never a person, and its paths mean nothing here."""

    def __init__(self, home: Home, secret: str, token: tokens.Token) -> None:
        self._home, self._secret, self._token = home, secret, token

    async def call(self, service: Service, route: str, params: Foreign) -> Any:
        params = {name.strip().lower(): value for name, value in params.items()}
        _refuse_paths(params)
        params["asker"] = self._token["name"]
        if route == Observe.route:
            params["agent"] = self._token["name"]
        request = requested(route, params, access=READ if self._token["read_only"] else WRITE)
        return await withheld.answer(service, request)

    async def readable(self, service: Service, page: Page) -> Page:
        return await withheld.event_lines(service, page)

    def is_welcome(self) -> bool:
        return tokens.holder(self._home, self._secret) is not None


CALLER = web.RequestKey[HttpCaller]("caller")


@web.middleware
async def local_callers(request: web.Request, handler: Handler) -> web.StreamResponse:
    request[CALLER] = LocalCaller(request)
    return await handler(request)


def token_holders(home: Home) -> Middleware:
    @web.middleware
    async def admit(request: web.Request, handler: Handler) -> web.StreamResponse:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not (token := tokens.holder(home, secret.strip())):
            error = "send `Authorization: Bearer TOKEN` with a token from `engram token create`"
            refusal = failure(error, 401)
            refusal.headers["WWW-Authenticate"] = "Bearer"
            return refusal
        request[CALLER] = TokenHolder(home, secret.strip(), token)
        return await handler(request)

    return admit


def _refuse_paths(params: Foreign) -> None:
    """These are the fields that would make the service look at this machine's folders."""
    project = str(params.get("project") or "").strip()
    if is_path(project):
        raise Refused("over the network, give the project's name and not a path")
    if params.get("here"):
        raise Refused("over the network, give the project's name as `project`, and no `here`")
    if params.get("cwd") or str(params.get("file") or "").strip().startswith("/"):
        raise Refused("over the network, give a `file` from its repository's top, and no `cwd`")
    data = params.get("data")
    if params.get("files") or (isinstance(data, dict) and data.get("files")):
        raise Refused("over the network, files cannot be named; mention them in the text")
