"""Reads from the files, where no daemon can be reached or started."""

from __future__ import annotations

import os

import apsw

from buffer.errors import Unavailable
from engram.recall.reader import Reader
from engram.service import registry
from engram.service.answers import with_notices
from engram.store import sqlite

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    from buffer.api.request import Remarks, Request
    from buffer.home import Home

    Read = TypeVar("Read", bound=Remarks)


def answer(home: Home, request: Request[Read], cause: str, *, person: bool) -> Read:
    """Checked and traced, as by the daemon. Both are too slow an import for hooks."""
    from engram.service.tracer import trace_offline
    from engram.service.validation import requested

    __import__(registry.module_answering(type(request)))
    checked = requested(request.route, request.params, person=person)
    found: Read = untraced(home, checked, cause)
    trace_offline(home, checked, found)
    return found


def untraced(home: Home, request: Request[Read], cause: str) -> Read:
    __import__(registry.module_answering(type(request)))
    if not os.path.exists(home.index):
        raise Unavailable(f"{cause}, and {home.root} has no index to read instead")
    try:
        reader = Reader(home)
        try:
            with reader.db:
                found: Read = registry.QUERIES[type(request)](reader, request)
                unindexed = reader.unindexed()
        finally:
            reader.close()
    except (apsw.Error, ValueError) as error:
        why = sqlite.cause(error)
        raise Unavailable(f"{cause}, and the files cannot be read instead ({why})") from error
    how = ", by words only" if request.by_meaning else ""
    return with_notices(found, home, [f"Read from the files{how}: {cause}."], unindexed=unindexed)
