"""Gathering a new log from the files that survive, and telling what a damaged one may hold."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import closing, suppress

import apsw

from buffer.records import Event
from engram.store import checksums, copies, rewrites, salvage, sqlite
from engram.store.log import listed

_HOME_TABLES = {"origins": "?, ?, ?", "repeats": "?, ?"}


class Gathering:
    """Each `take` counts the events that were new."""

    def __init__(self, log: apsw.Connection) -> None:
        self._log = log

    def __enter__(self) -> Gathering:
        self._log.execute("CREATE INDEX by_time ON events (time)")
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if not failure:
            self._log.execute("DROP INDEX by_time")

    def has(self, id_: str, time: str) -> bool:
        """By either, since the damage may be in the other."""
        return bool(
            sqlite.value(self._log, "SELECT 1 FROM events WHERE id = ? OR time = ?", id_, time)
        )

    def take(self, pages: Iterable[list[Event]]) -> int:
        added = 0
        with self._log:
            for page in pages:
                added += len(sqlite.rows(self._log, checksums.INSERT, checksums.rows(page)))
        return added

    def take_file(self, path: str, findings: salvage.Findings | None = None) -> int:
        log, found = self._log, findings or salvage.Findings()
        pages = salvage.pages(path, found)
        added = self.take(
            self._without_doubles(page) if found.unchecked else page for page in pages
        )
        for table, values in _HOME_TABLES.items():
            with suppress(apsw.Error, ValueError), closing(sqlite.open_untouched(path)) as old, log:
                rows = old.execute(f"SELECT * FROM {table}")
                log.executemany(f"INSERT OR IGNORE INTO {table} VALUES ({values})", rows)
        copies.claim_redactions(log, copies.own_redactions_in(path))
        return added

    def _without_doubles(self, page: list[Event]) -> list[Event]:
        """With no checksum, a row whose id is damaged would pass for another event."""
        sql = f"SELECT time, body FROM events WHERE time {sqlite.IN_LIST} AND body ->> 'text' != ''"
        held = set(sqlite.rows(self._log, sql, listed([event["time"] for event in page])))
        return [event for event in page if (event["time"], checksums.row(event)[5]) not in held]


def may_hold_erased_text(damaged: str, repaired: str, log: apsw.Connection) -> bool:
    """Of the file that was set aside at the time `repaired`."""
    born = "SELECT min(time) FROM events WHERE memory = ?"
    for page in rewrites.pages(log):
        later = rewrites.Rewrites(event for event in page.events if event["time"] > repaired)
        births = (sqlite.value(log, born, memory) for memory in later.tombstones)
        if later.redactions or any(birth <= repaired for birth in births):
            return True
    return any(
        rewrites.bearing_on(log, rewrites.memories_of(events)).changed(events)
        for events in salvage.pages(damaged)
    )
