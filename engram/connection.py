"""How the command line, MCP and the Python client reach the service."""

from __future__ import annotations

import os

from buffer import client, clock, launch
from buffer.errors import Unavailable
from buffer.project import typed_place

TYPE_CHECKING = False
if TYPE_CHECKING:
    from buffer.home import Home
    from buffer.wire import Json

_READ_TIMEOUT = 15

call = launch.call_started


def query(home: Home, name: str, params: Json, *, person: bool = False) -> Json:
    """Run a read. Where no daemon can answer it, the files do, and the answer says so."""
    try:
        return call(home, name, params, person=person, timeout=_READ_TIMEOUT)
    except Unavailable as error:
        from engram.features import offline
        from engram.service.registry import Request

        return offline.answer(home, name, Request(params, person=person), str(error))


def as_meant_here(filters: Json) -> Json:
    """With paths and times made absolute, since the daemon has its own folder and time zone."""
    times = {
        name: clock.parse_time(filters[name], end_of_day=name != "since")
        for name in ("since", "until", "as_of")
        if filters.get(name)
    }
    project = filters.get("project")
    return filters | times | ({"project": absolute_project(project)} if project else {})


def absolute_project(typed: str) -> str:
    """A name as it is, and a path made absolute."""
    return os.path.abspath(os.path.expanduser(typed)) if "ref" in typed_place(typed) else typed


def status(home: Home) -> Json:
    """Never starts the daemon."""
    try:
        return client.call(home, "status", timeout=3)
    except Unavailable as error:
        from engram.service.health import status_from_files

        return status_from_files(home, str(error))
