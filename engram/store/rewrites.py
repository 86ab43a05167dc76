"""Purges and redactions, applied outside the live log: in copies and on the replica."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain

import apsw
import orjson

from buffer.events import new_event
from buffer.records import Event
from engram.store import checksums, log_format, sqlite
from engram.store.authority import confirmed_ids
from engram.store.lineage import blanked, fold
from engram.store.log import listed, read_events
from engram.store.log_format import PAGE, SELECT_EVENTS
from engram.store.projects import ALIAS_TYPE, PROJECT_PURGED
from engram.store.redaction import (
    OWN_MARK,
    REDACTION_TYPE,
    REDACTIONS,
    REJECTION_TYPE,
    Redactions,
    unsigned,
    without,
)
from engram.store.sqlite import IN_LIST

TYPES = ("purged", REDACTION_TYPE, REJECTION_TYPE, PROJECT_PURGED)
SELECT_ORIGINS = "SELECT DISTINCT project FROM origins"
RENAME_ORIGIN = "UPDATE OR REPLACE origins SET project = ?2 WHERE project = ?1"
_IS_REWRITE = f"+type IN {TYPES}"


class Rewrites:
    """Tombstones each bear on one memory. A redaction may touch any event.

    What they take depends on the rest of a memory, whose events `stored` fetches.
    """

    def __init__(
        self,
        events: Iterable[Event],
        stored: Callable[[list[str]], list[Event]] = lambda _: [],
        redactions: Redactions | None = None,
    ) -> None:
        self.events = [event for event in events if event["type"] in TYPES]
        self.redactions = Redactions(self.events) if redactions is None else redactions
        self.erasing: set[str] = set()  # versions to blank, whoever confirmed them
        self.expired_by = ""  # a time that is known to have come
        self.tombstones = by_memory(event for event in self.events if event["type"] == "purged")
        of_projects = (event for event in self.events if event["type"] == PROJECT_PURGED)
        self.aliases = {id_ for stone in of_projects for id_ in stone["body"]["targets"]}
        self._stored = stored

    @property
    def thorough(self) -> bool:
        """Whether a person wants text gone, as against its having expired."""
        whole = any(event["body"].get("whole") for event in self.events)
        return whole or bool(self.redactions or self.aliases)

    def applied(self, events: Sequence[Event]) -> list[Event]:
        events, redactions = list(events), self.redactions
        if redactions:
            # All that were met so far, since a project's ref has them in another letter case.
            secrets = redactions.secrets_in(events) | redactions.met
            holding = [event for event in events if without(event, secrets) is not event]
            ratified = confirmed_ids(self._stored(memories_of(holding)))
            events = redactions.masked(events, secrets, ratified)
        of_purged = [event for event in events if event["body"].get("memory") in self.tombstones]
        purged = memories_of(of_purged)
        known = [stone for each in purged for stone in self.tombstones[each]]
        expired = {e["id"] for e in of_purged if e["body"].get("expires", "~") <= self.expired_by}
        going = to_blank(of_purged, known + self._stored(purged), self.erasing | expired)
        going.update(e["id"] for e in events if e["type"] == ALIAS_TYPE and e["id"] in self.aliases)
        return [blanked(event) if event["id"] in going else event for event in events]

    def changed(self, events: Sequence[Event]) -> list[Event]:
        """Those of `events` that are altered, as altered."""
        return [new for old, new in zip(events, self.applied(events), strict=True) if new != old]

    def apply_to(self, db: apsw.Connection) -> None:
        """Rewrite the rows of a log that no daemon serves."""
        of_memory = f"{SELECT_EVENTS} WHERE memory = ?"
        aliases = sqlite.rows(db, log_format.SELECT_ALIASES) if self.aliases else []
        covered = chain([aliases], (sqlite.rows(db, of_memory, each) for each in self.tombstones))
        with db:
            for page in log_format.pages(db) if self.redactions else covered:
                db.execute(checksums.SET_BODIES, (checksums.rows(self.changed(_parsed(page))),))
            refs = sqlite.rows(db, SELECT_ORIGINS) if self.redactions else []
            db.executemany(RENAME_ORIGIN, renamed_origins(self.redactions, refs))


def to_blank(events: list[Event], stored: list[Event], erasing: Collection[str]) -> set[str]:
    """The ids of those of `events` that say what is erased. `stored` has the last word on that."""
    known = by_memory({event["id"]: event for event in (*events, *stored)}.values())
    return {
        event["id"]
        for memory, its_events in by_memory(events).items()
        for event in fold(known[memory], erasing).left_to_blank(its_events)
    }


def by_memory(events: Iterable[Event]) -> dict[str, list[Event]]:
    grouped = defaultdict(list)
    for event in events:
        grouped[event["body"]["memory"]].append(event)
    return grouped


def renamed_origins(redactions: Redactions, rows: list[tuple[str]]) -> list[tuple[str, str]]:
    """Each project of an erased memory whose ref holds a secret, and that ref as masked."""
    events = [new_event("observed", {"project": ref}) for (ref,) in rows]
    secrets = redactions.secrets_in(events) | redactions.met
    clean = (without(event, secrets)["body"]["project"] for event in events)
    return [(old, new) for (old,), new in zip(rows, clean, strict=True) if new != old]


def memories_of(events: Iterable[Event]) -> list[str]:
    return list({event["body"]["memory"] for event in events if "memory" in event["body"]})


def bearing_on(db: apsw.Connection, memories: Collection[str]) -> Rewrites:
    """The log's tombstones of these memories, and all of its redactions."""
    events = read_events(db, f"{_IS_REWRITE} AND memory {IN_LIST}", listed(memories))
    events += read_events(db, f"{_IS_REWRITE} AND memory IS NULL")
    return Rewrites(events, partial(events_of, db), _redactions(db))


def pages(db: apsw.Connection, after: int = 0) -> Iterator[Rewrites]:
    sql = f"{SELECT_EVENTS} WHERE seq > ? AND {_IS_REWRITE} ORDER BY seq LIMIT {PAGE}"
    while page := sqlite.rows(db, sql, after):
        events = _parsed(page)
        redacts = any(event["type"] == REDACTION_TYPE for event in events)
        redactions = _redactions(db) if redacts else Redactions()
        yield Rewrites(events, partial(events_of, db), redactions)
        after = page[-1][0]


def _redactions(db: apsw.Connection) -> Redactions:
    events = read_events(db, REDACTIONS)
    own = sqlite.mark(db, OWN_MARK)
    return Redactions(events, orjson.loads(own) if own else unsigned(events))


def events_of(db: apsw.Connection, memories: list[str]) -> list[Event]:
    return read_events(db, f"memory {IN_LIST}", listed(memories))


def _parsed(rows: list[tuple[int, str]]) -> list[Event]:
    return [orjson.loads(line) for _, line in rows]
