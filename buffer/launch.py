"""Starting the daemon, detached from whoever needed it."""

from __future__ import annotations

import os
import sys
import time

from buffer import durable
from buffer.client import NotRunning, call
from buffer.errors import Unavailable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeVar

    from buffer.api.request import Request
    from buffer.home import Home
    from buffer.records import Foreign

    A = TypeVar("A")

_AUTOSTART_INTERVAL = 60
_START_TIMEOUT = 30
_HANDOVER_SECONDS = 15
MAKING_WAY = "the daemon is stopping, because it is older than this Engram"


def autostart(home: Home) -> None:
    """Launch without waiting, at most once a minute. The write is already safe, come what may."""
    if os.environ.get("ENGRAM_AUTOSTART") == "0" or os.path.exists(home.stopped):
        return
    marker = home.path("launched")
    try:
        if os.path.exists(marker) and 0 <= time.time() - os.stat(marker).st_mtime < (
            _AUTOSTART_INTERVAL
        ):
            return
        os.close(os.open(marker, os.O_WRONLY | os.O_CREAT, 0o600))
        os.utime(marker)
        _spawn(home)
    except OSError:
        pass


def start(home: Home) -> None:
    """Return once the daemon answers, or raise with the reason that it could not start."""
    try:
        durable.make_folder(home.root)
        os.close(os.open(home.lock, os.O_WRONLY | os.O_CREAT, 0o600))
        durable.remove(home.stopped)
        durable.remove(home.start_failure)
    except OSError as error:
        raise Unavailable(f"cannot start the daemon: {error}") from error
    deadline = time.monotonic() + _START_TIMEOUT
    spawn_after = 0.0
    while (now := time.monotonic()) < deadline:
        try:
            call(home, "ping", timeout=_START_TIMEOUT)
            return
        except NotRunning:
            if failure := start_failure(home):
                raise Unavailable(f"the daemon could not start: {failure}") from None
        if now >= spawn_after and daemon_pid(home) is None:
            _spawn(home)
            spawn_after = now + 2
        time.sleep(0.01)
    raise Unavailable(f"the daemon did not start within {_START_TIMEOUT} s; see {home.daemon_log}")


def call_started(
    home: Home,
    operation: str,
    params: Foreign | None = None,
    *,
    person: bool = False,
    timeout: float | None = 60,
) -> Any:
    """Run an operation, starting the daemon if there is none, or only an older one."""
    try:
        return call(home, operation, params, person=person, timeout=timeout)
    except NotRunning:
        pass
    except Unavailable as error:
        if not str(error).startswith(MAKING_WAY):
            raise
        _wait_for_handover(home)
    start(home)
    return call(home, operation, params, person=person, timeout=timeout)


def ask(home: Home, request: Request[A], *, person: bool = False, timeout: float | None = 60) -> A:
    """As `client.ask`, but it starts the daemon if need be."""
    answer: A = call_started(home, request.route, request.params, person=person, timeout=timeout)
    return answer


def _wait_for_handover(home: Home) -> None:
    old, deadline = daemon_pid(home), time.monotonic() + _HANDOVER_SECONDS
    while old and daemon_pid(home) == old and time.monotonic() < deadline:
        time.sleep(0.01)


def start_failure(home: Home) -> str | None:
    try:
        with open(home.start_failure, encoding="utf-8") as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return None


def daemon_pid(home: Home) -> int | None:
    """The process that holds the home's lock, whether or not it answers. 0 while it starts."""
    from buffer import locks

    return locks.holder(home.lock)


def _spawn(home: Home) -> None:
    # The shell backgrounds it, so that a long-lived caller is left no child to reap.
    # -P keeps a user's own `buffer` or `engram` folder off the import path.
    daemon = [sys.executable, "-P", "-m", "engram.daemon", home.root]
    shell = os.posix_spawn(
        "/bin/sh",
        ["sh", "-c", '"$@" </dev/null >/dev/null 2>&1 &', "sh", *daemon],
        os.environ,
        setsid=True,
    )
    os.waitpid(shell, 0)
