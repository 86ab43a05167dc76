"""Reading the sound events out of a log that SQLite can no longer open or walk."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import cast

import orjson

from buffer.errors import Refused
from buffer.events import is_id
from buffer.records import Event
from engram.store import checksums, foreign, raw_rows
from engram.store.log_format import in_pages


@dataclass
class Findings:
    damaged: dict[str, str] = field(default_factory=dict)  # the id and time that such a row gives
    unchecked: bool = False  # whether there were rows of format 1, which may be damaged unseen


def pages(path: str, findings: Findings | None = None) -> Iterator[list[Event]]:
    """The events that are whole in the file or its WAL, in log order. One may come twice."""
    return in_pages(_sized_events(path, findings or Findings()))


def _sized_events(path: str, findings: Findings) -> Iterator[tuple[Event, int]]:
    for row in raw_rows.every(path):
        with suppress(ValueError, Refused):  # damaged, or a row of another table
            yield _event(row, findings), len(str(row[6]))


def _event(row: list[raw_rows.Value], findings: Findings) -> Event:
    _, id_, event_type, version, time, _, body, *checksum = row
    if checksum and checksum != [checksums.of(row[1:7])]:
        if is_id(id_):
            findings.damaged[str(id_)] = str(time)
        raise ValueError("the row does not match its checksum")
    event = {"id": id_, "type": event_type, "v": version, "time": time}
    event["body"] = orjson.loads(str(body))
    if checksum:
        return cast(Event, event)
    whole = foreign.checked(event)
    findings.unchecked = True
    return whole
