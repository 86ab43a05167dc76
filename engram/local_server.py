"""Which model servers may be shown the user's text. It fails closed."""

from __future__ import annotations

import ipaddress
from urllib.parse import urlsplit

import orjson

from buffer.errors import Refused, Unavailable
from buffer.records import Foreign

_RELAYED = "{} is routed to a cloud service, so it would send your text away"
_NO_SUCH_ROUTE = (400, 404, 405, 501)  # the server is not Ollama, or does not have the model


def checked_url(url: str, model: str, *, allow_remote: bool) -> str:
    """`url` without its last slash. Callers must also follow no redirect and use no proxy."""
    try:
        parts = urlsplit(url)
        host, _ = parts.hostname, parts.port
    except ValueError as error:
        raise Refused(f"the server's url is malformed: {error}") from error
    if parts.scheme not in ("http", "https") or not host:
        raise Refused("the server's url must look like http://127.0.0.1:11434")
    if parts.username is not None:
        raise Refused("the server's url must not hold a user name or password")
    if not allow_remote and not is_loopback(host):
        raise Refused(f"{host} is not this machine; set allow_remote = true to send text there")
    # Ollama passes models with these names on to its own service.
    if model.lower().endswith((":cloud", "-cloud")):
        raise Refused(_RELAYED.format(model))
    return url.rstrip("/")


def checked_model(model: str, status: int, shown: object) -> Foreign:
    """What Ollama's `/api/show` says of a model that may see text. Other servers say nothing.

    A copy of a cloud model can have any name, so a server that fails to answer is sent no text.
    """
    if status in _NO_SUCH_ROUTE:
        return {}
    if status != 200 or not isinstance(shown, dict):
        cause = reason_in(shown) if status != 200 else ", but no JSON object"
        raise Unavailable(
            f"cannot tell whether {model} runs locally: /api/show answered {status}{cause}"
        )
    if shown.get("remote_host") or shown.get("remote_model"):
        raise Refused(_RELAYED.format(model))
    return shown


def reason_in(reply: object) -> str:
    """A server's own words for a failure, to follow its status."""
    match reply:
        case {"error": {"message": str(reason)} | str(reason)}:
            return f": {reason[:200]}"
    return ""


def json_in(content: bytes | bytearray) -> object:
    try:
        return orjson.loads(content)
    except orjson.JSONDecodeError:
        return None


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
