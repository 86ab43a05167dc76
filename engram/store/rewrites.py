"""Purges and redactions, applied outside the live log: in copies and on the replica."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

import apsw
import orjson

from buffer.wire import Json
from engram.store import checksums, log_format, sqlite
from engram.store.lineage import blanked, covers
from engram.store.log import listed
from engram.store.log_format import PAGE, SELECT_EVENTS
from engram.store.redaction import REDACTION_TYPE, Redactions, without
from engram.store.sqlite import IN_LIST

TYPES = ("purged", REDACTION_TYPE)
SELECT_ORIGINS = "SELECT DISTINCT project FROM origins"
RENAME_ORIGIN = "UPDATE OR REPLACE origins SET project = ?2 WHERE project = ?1"
_IS_REWRITE = f"+type IN {TYPES}"


class Rewrites:
    """Tombstones each cover one memory. A redaction may touch any event."""

    def __init__(self, events: Iterable[Json]) -> None:
        self.events = [event for event in events if event["type"] in TYPES]
        self.redactions = Redactions(self.events)
        self.tombstones: dict[str, list[Json]] = defaultdict(list)
        for event in self.events:
            if event["type"] == "purged":
                self.tombstones[event["body"]["memory"]].append(event)

    @property
    def thorough(self) -> bool:
        """Whether a person wants text gone, as against its having expired."""
        return bool(self.redactions) or any(event["body"].get("whole") for event in self.events)

    def applied(self, events: Sequence[Json]) -> list[Json]:
        events = self.redactions.events(list(events))
        if secrets := list(self.redactions.met):  # a project's ref has them in another case
            events = [without(event, secrets) for event in events]
        return self.without_purged_text(events)

    def without_purged_text(self, events: Sequence[Json]) -> list[Json]:
        return [blanked(event) if self._erases(event) else event for event in events]

    def changed(self, events: Sequence[Json]) -> list[Json]:
        """Those of `events` that are altered, as altered."""
        return [new for old, new in zip(events, self.applied(events), strict=True) if new != old]

    def apply_to(self, db: apsw.Connection) -> None:
        """Rewrite the rows of a log that no daemon serves."""
        of_memory = f"{SELECT_EVENTS} WHERE memory = ?"
        covered = (sqlite.rows(db, of_memory, memory) for memory in self.tombstones)
        with db:
            for page in log_format.pages(db) if self.redactions else covered:
                db.execute(checksums.SET_BODIES, (checksums.rows(self.changed(_parsed(page))),))
            refs = sqlite.rows(db, SELECT_ORIGINS) if self.redactions else []
            db.executemany(RENAME_ORIGIN, renamed_origins(self.redactions, refs))

    def _erases(self, event: Json) -> bool:
        return any(covers(s, event) for s in self.tombstones.get(event["body"].get("memory"), ()))


def renamed_origins(redactions: Redactions, rows: list[tuple[str]]) -> list[tuple[str, str]]:
    """Each project of an erased memory whose ref holds a secret, and that ref as masked."""
    events: list[Json] = [{"type": "observed", "body": {"project": ref}} for (ref,) in rows]
    secrets = redactions.secrets_in(events) | redactions.met
    clean = (without(event, secrets)["body"]["project"] for event in events)
    return [(old, new) for (old,), new in zip(rows, clean, strict=True) if new != old]


def memories_of(events: Iterable[Json]) -> list[str]:
    return list({event["body"]["memory"] for event in events if "memory" in event["body"]})


def bearing_on(db: apsw.Connection, memories: Collection[str]) -> Rewrites:
    """The log's tombstones of these memories, and all of its redactions."""
    select = f"{SELECT_EVENTS} WHERE {_IS_REWRITE} AND memory"
    sql = f"{select} {IN_LIST} UNION ALL {select} IS NULL"
    return Rewrites(_parsed(sqlite.rows(db, sql, listed(memories))))


def pages(db: apsw.Connection, after: int = 0) -> Iterator[Rewrites]:
    sql = f"{SELECT_EVENTS} WHERE seq > ? AND {_IS_REWRITE} ORDER BY seq LIMIT {PAGE}"
    while page := sqlite.rows(db, sql, after):
        yield Rewrites(_parsed(page))
        after = page[-1][0]


def _parsed(rows: list[tuple[int, str]]) -> list[Json]:
    return [orjson.loads(line) for _, line in rows]
