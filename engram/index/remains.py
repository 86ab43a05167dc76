"""What the index can give back to a log that lost events: every version that still has text."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, suppress

import apsw
import orjson

from buffer.records import Body, Document, Event
from engram.index import schema
from engram.store import log_format, sqlite
from engram.store.bodies import apart_from, only
from engram.store.lineage import LINKS

_KEPT_APART = (*LINKS, "at", "global_key")  # none is free text, so no redaction concerns them
_AT_ONCE = 20  # a damaged page costs the rows that were asked for with it


def links_of(event: Event) -> str:
    """What a version's document leaves out of its event."""
    body = only(event["body"], _KEPT_APART)
    return orjson.dumps([event["type"], event["v"], event["time"], body]).decode()


def pages(path: str, through: int) -> Iterator[list[Event]]:
    """The versions up to that position of the log, as far as the index can be read."""
    return log_format.in_pages(_sized_events(path, through))


def _sized_events(path: str, through: int) -> Iterator[tuple[Event, int]]:
    between = "SELECT document, links FROM documents WHERE seq > ? AND seq <= ?"
    with suppress(apsw.Error, ValueError), closing(sqlite.open_readonly(path)) as index:
        if index.pragma("user_version") != schema.INDEX_VERSION:
            return
        for after in range(0, through, _AT_ONCE):
            with suppress(apsw.Error, ValueError):
                for document, links in index.execute(between, (after, after + _AT_ONCE)):
                    yield _event(orjson.loads(document), *orjson.loads(links)), len(document)


def _event(memory: Document, event_type: str, version: int, time: str, links: Body) -> Event:
    absent = [name for name, value in memory.items() if value in (None, [], {})]
    body = apart_from(memory, ["id", "at", *absent]) | links
    return {"id": memory["id"], "type": event_type, "v": version, "time": time, "body": body}
