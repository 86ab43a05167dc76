"""How far a home has got with its replica.

It lives in the log's own marks, so a home that is copied or rolled back carries a cursor that is
true of its log. The replica knows no homes, which is why copies cannot collide.
"""

from __future__ import annotations

from dataclasses import dataclass

import apsw
import orjson

from engram.store import sqlite

MARK = "sync"


@dataclass
class Cursor:
    pushed: int = 0  # a position in the log
    pulled: int = 0  # a row of the replica
    # The furthest row that either number relies on, and the random stamp of the push that wrote
    # it. An event's id would not do: a refill can put the same event on the same row.
    row: int = 0
    stamp: str | None = None
    rules: str = ""  # what was kept local when `pushed` was reached
    gained: int = 0  # events that this log has had from any replica
    skipped: int = 0  # rows that were not events
    synced: str | None = None
    error: str | None = None
    offline: bool = False

    @classmethod
    def read(cls, log: apsw.Connection) -> Cursor:
        return cls(**orjson.loads(sqlite.mark(log, MARK) or "{}"))

    def encoded(self) -> str:
        return orjson.dumps(self).decode()

    def stand_on(self, row: int, stamp: str | None) -> None:
        if row > self.row:
            self.row, self.stamp = row, stamp

    def start_over(self) -> None:
        self.pushed = self.pulled = self.row = self.skipped = 0
        self.stamp = None
