"""HTTP to the daemon's socket, on `_socket`: `http.client` alone takes longer than `emit` may."""

from __future__ import annotations

import _socket
import time

from buffer import __version__, wire
from buffer.errors import Unavailable, from_http

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any, TypeVar

    from buffer.api.request import Request
    from buffer.home import Home
    from buffer.records import Foreign

    A = TypeVar("A")

PERSON_HEADER = "Engram-Person"
VERSION_HEADER = "Engram-Version"


class NotRunning(Unavailable):
    """Nothing was sent, so any request may be tried again."""


def call(
    home: Home,
    operation: str,
    params: Foreign | None = None,
    *,
    timeout: float | None = 30,
    person: bool = False,
) -> Any:
    """Run one of the daemon's operations. It is not started here."""
    body = wire.dumps(params or {}).encode(errors="replace")
    reply = b"".join(stream(home, "POST", f"/v1/{operation}", body, timeout, person))
    try:
        return wire.loads(reply)
    except ValueError as error:
        raise Unavailable("the daemon's answer was cut short") from error


def ask(home: Home, request: Request[A], *, timeout: float | None = 30, person: bool = False) -> A:
    answer: A = call(home, request.route, request.params, timeout=timeout, person=person)
    return answer


def stream(
    home: Home,
    method: str,
    path: str,
    body: bytes = b"",
    timeout: float | None = None,
    person: bool = False,
) -> Iterator[bytes]:
    """The body of the reply as it arrives. `timeout` covers the whole exchange."""
    head = (
        f"{method} {path} HTTP/1.0\r\nHost: engram\r\nContent-Length: {len(body)}\r\n"
        f"{VERSION_HEADER}: {__version__}\r\n{PERSON_HEADER}: {int(person)}\r\n\r\n"
    )
    pieces = _exchange(home, head.encode() + body, timeout)
    received = b""
    for piece in pieces:
        received += piece
        if b"\r\n\r\n" in received:
            break
    reply_head, complete, rest = received.partition(b"\r\n\r\n")
    if not complete or not reply_head[9:12].isdigit():
        raise Unavailable("the daemon closed the connection without an answer")
    if (status := int(reply_head[9:12])) != 200:
        try:
            message = wire.loads(rest + b"".join(pieces))["error"]
        except (ValueError, KeyError, TypeError) as error:
            raise Unavailable(f"the daemon answered with HTTP {status}") from error
        raise from_http(status, message)
    yield rest
    yield from pieces


def _exchange(home: Home, request: bytes, timeout: float | None) -> Iterator[bytes]:
    deadline = None if timeout is None else time.monotonic() + timeout
    connection = _connect(home, timeout)
    try:
        connection.sendall(request)
        while True:
            if deadline is not None:
                connection.settimeout(max(deadline - time.monotonic(), 0.001))
            if not (piece := connection.recv(1 << 16)):
                return
            yield piece
    except TimeoutError as error:
        raise Unavailable(f"the daemon did not answer within {timeout:g} s") from error
    except OSError as error:
        raise Unavailable(f"the connection to the daemon broke: {error.strerror}") from error
    finally:
        connection.close()


def _connect(home: Home, timeout: float | None) -> _socket.socket:
    connection = None
    try:
        connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
        connection.settimeout(timeout)
        connection.connect(home.socket_address())
    except OSError as error:
        if connection:
            connection.close()
        if isinstance(error, FileNotFoundError | ConnectionRefusedError):
            raise NotRunning("the daemon is not running") from error
        raise Unavailable(f"cannot reach the daemon: {error.strerror or error}") from error
    return connection
