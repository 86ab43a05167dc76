"""How the command line, MCP and the Python client reach the service."""

from __future__ import annotations

import os

from buffer import client, launch
from buffer.dates import parse_time
from buffer.errors import Unavailable
from buffer.project import typed_place, usable_cwd

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    from buffer.api.request import Parameters, Remarks, Request
    from buffer.api.status import HomeStatus
    from buffer.home import Home

    P = TypeVar("P", bound=Parameters)
    Read = TypeVar("Read", bound=Remarks)

_READ_TIMEOUT = 15

call = launch.call_started
ask = launch.ask


def read(home: Home, request: Request[Read], *, person: bool = False) -> Read:
    """Run a query. Where no daemon can answer it, the files do, and the answer says so."""
    request = request.but(cwd=request.cwd or usable_cwd())
    try:
        return ask(home, request, person=person, timeout=_READ_TIMEOUT)
    except Unavailable as error:
        from engram.features import offline

        return offline.answer(home, request, str(error), person=person)


def as_meant_here(request: P, cwd: str | None = None) -> P:
    """With paths and times made absolute, since the daemon has its own folder and time zone.

    A request that takes the caller's `zone` keeps its times as they were typed. An empty `cwd`
    leaves a relative `file` as it is, which means from the top of a repository.
    """
    given = {name: value for name, value in request.params.items() if value}
    absolute: dict[str, str] = {
        name: parse_time(given[name], end_of_day=name != "since")
        for name in ("since", "until", "as_of")
        if name in given and "zone" not in request.fields
    }
    if "project" in given:
        absolute["project"] = absolute_project(given["project"])
    if "folder" in given:
        from buffer.capture import readable

        absolute["folder"] = readable(os.path.realpath(os.path.expanduser(given["folder"])))
    if "file" in given and (cwd := usable_cwd() if cwd is None else cwd):
        from buffer.file_paths import located

        absolute["file"] = located(given["file"], cwd)
    return request.but(**absolute)


def absolute_project(typed: str) -> str:
    """A name as it is, and a path made absolute."""
    return os.path.abspath(os.path.expanduser(typed)) if "ref" in typed_place(typed) else typed


def status(home: Home) -> HomeStatus:
    """Never starts the daemon."""
    from buffer.api.upkeep import Status

    try:
        return client.ask(home, Status(), timeout=3)
    except Unavailable as error:
        import engram.features.every  # noqa: F401
        from engram.service.health import status_from_files

        return status_from_files(home, str(error))
