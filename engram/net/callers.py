"""Who is on the other end of a request, and so what they may ask of the service."""

from __future__ import annotations

from aiohttp import web
from aiohttp.typedefs import Middleware

from buffer.api.request import READ, WRITE
from buffer.client import PERSON_HEADER
from buffer.errors import Refused
from buffer.home import Home
from buffer.project import is_path
from buffer.wire import Json
from engram.net import tokens, withheld
from engram.net.exchange import Handler, reply
from engram.net.withheld import Page
from engram.service.core import Service
from engram.service.validation import requested


class LocalCaller:
    """A program on this machine, on the home's own socket."""

    def __init__(self, request: web.Request) -> None:
        self._person = request.headers.get(PERSON_HEADER) == "1"

    async def ask(self, service: Service, operation: str, params: Json) -> Json:
        return await service.handle(requested(operation, params, person=self._person))

    async def readable(self, service: Service, page: Page) -> Page:
        return page

    def is_welcome(self) -> bool:
        return True


class TokenHolder:
    """The holder of a token. It is never a person, and its paths mean nothing here."""

    def __init__(self, home: Home, secret: str, token: Json) -> None:
        self._home, self._secret, self._token = home, secret, token

    async def ask(self, service: Service, operation: str, params: Json) -> Json:
        params = {name.strip().lower(): value for name, value in params.items()}
        _refuse_paths(params)
        params["asker"] = self._token["name"]
        if operation == "observations":
            params["agent"] = self._token["name"]
        request = requested(operation, params, access=READ if self._token["read_only"] else WRITE)
        return await withheld.answer(service, request)

    async def readable(self, service: Service, page: Page) -> Page:
        return await withheld.event_lines(service, page)

    def is_welcome(self) -> bool:
        return tokens.holder(self._home, self._secret) is not None


CALLER = web.RequestKey[LocalCaller | TokenHolder]("caller")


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
            refusal = reply({"error": error}, 401)
            refusal.headers["WWW-Authenticate"] = "Bearer"
            return refusal
        request[CALLER] = TokenHolder(home, secret.strip(), token)
        return await handler(request)

    return admit


def _refuse_paths(params: Json) -> None:
    """These are the fields that would make the service look at this machine's folders."""
    project = str(params.get("project") or "").strip()
    if is_path(project):
        raise Refused("over the network, give the project's name and not a path")
    if params.get("here"):
        raise Refused("over the network, give the project's name as `project`, and no `here`")
    data = params.get("data")
    if params.get("files") or (isinstance(data, dict) and data.get("files")):
        raise Refused("over the network, files cannot be named; mention them in the text")
