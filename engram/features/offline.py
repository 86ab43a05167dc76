"""Reads from the files, where no daemon can be reached or started."""

from __future__ import annotations

import os

import apsw

from buffer.errors import Unavailable
from engram.recall.library import Library
from engram.service import registry
from engram.service.answers import with_notices
from engram.store import sqlite

TYPE_CHECKING = False
if TYPE_CHECKING:
    from buffer.home import Home
    from buffer.wire import Json


def answer(home: Home, name: str, request: registry.Request, cause: str) -> Json:
    from engram.service.tracer import trace_offline  # too slow an import for hooks

    found = untraced(home, name, request, cause)
    trace_offline(home, name, request, found)
    return found


def untraced(home: Home, name: str, request: registry.Request, cause: str) -> Json:
    __import__(f"engram.service.features.{name}")
    if not os.path.exists(home.index):
        raise Unavailable(f"{cause}, and {home.root} has no index to read instead")
    try:
        library = Library(home)
        try:
            with library.db:
                found = registry.QUERIES[name](library, request)
                unindexed = library.unindexed()
        finally:
            library.close()
    except (apsw.Error, ValueError) as error:
        why = sqlite.cause(error)
        raise Unavailable(f"{cause}, and the files cannot be read instead ({why})") from error
    how = ", by words only" if name == "search" else ""
    return with_notices(found, home, [f"Read from the files{how}: {cause}."], unindexed=unindexed)
