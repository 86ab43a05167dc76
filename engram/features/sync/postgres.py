"""The replica's table, and one connection to it. Used from one thread, but for `hang_up`."""

from __future__ import annotations

import os
import socket
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import orjson
import psycopg
from psycopg.conninfo import conninfo_to_dict

from buffer import clock
from buffer.caller import CONFIRMED
from buffer.errors import Refused, Unavailable
from buffer.records import Event
from engram.features.sync import tls
from engram.features.sync.address import Address
from engram.features.sync.cursor import Cursor
from engram.features.sync.errors import Offline, Rewound
from engram.store import foreign, rewrites
from engram.store.authority import VERSION_TYPES, by_script, confirmed_ids
from engram.store.log_format import PAGE_CHARACTERS
from engram.store.redaction import Redactions
from engram.store.regaining import regained
from engram.store.rewrites import Rewrites

ROWS_A_PULL = 5000
_MEMORIES_AT_ONCE = 200
_FORMAT = "Engram replica, format 1"
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS engram_events (
    seq bigint PRIMARY KEY,
    stamp text NOT NULL,
    id text COLLATE "C" NOT NULL UNIQUE,
    memory text COLLATE "C",
    rewrites boolean NOT NULL,
    claimed boolean NOT NULL,
    event text NOT NULL
);
CREATE INDEX IF NOT EXISTS engram_events_memory ON engram_events (memory);
-- Or the planner's statistics would keep samples of text that a purge has since erased.
ALTER TABLE engram_events ALTER event SET STATISTICS 0;
COMMENT ON TABLE engram_events IS '{_FORMAT}';
"""
_PAGE = f"""
SELECT seq, stamp, event FROM (
    SELECT *, sum(octet_length(event)) OVER (ORDER BY seq) - octet_length(event) AS before
    FROM (SELECT * FROM engram_events WHERE seq > %s ORDER BY seq LIMIT {ROWS_A_PULL}) AS next
) AS sized WHERE before < {PAGE_CHARACTERS} ORDER BY seq
"""
# Ids travel as one string, which costs far less to encode than an array.
_AMONG = "= ANY (string_to_array(%s, ','))"
# A home that vanishes while it holds the lock is cut off. And a table that is filling fast has
# statistics that would have the planner read all of it for every page.
_TRANSACTION_SETTINGS = """
SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
SET LOCAL idle_in_transaction_session_timeout = '60s';
SET LOCAL enable_seqscan = off;
SET LOCAL jit = off
"""
_DEFAULTS = {"connect_timeout": "10", "application_name": "engram"}
_TURNED_AWAY = ("FATAL", "password", "SSL", "certificate", "invalid")
_PASSING = ("the database system is", "too many", "terminating connection", "SSL SYSCALL")


class Replica:
    def __init__(self, address: Address) -> None:
        self._address = address
        self._connection: psycopg.Connection[Any] | None = None
        self._socket: socket.socket | None = None
        self.in_the_clear = False
        self.answers = 0  # so that long work can be told from a server that has hung

    def open(self) -> None:
        """Connect, and make the table if it is missing, as in a new or wiped database."""
        try:
            given = conninfo_to_dict(self._address.url)
        except (psycopg.Error, UnicodeError):  # its message would quote the URL
            raise Refused(
                "PostgreSQL cannot read the replica's URL: check its options, and percent-encode "
                "any space or % in the password"
            ) from None
        with self._explained():
            self._connect(tls.attempts(_DEFAULTS | given | {"client_encoding": "utf8"}))
            self._socket = socket.socket(fileno=os.dup(self._db.fileno()))
            if self._db.info.parameter_status("server_encoding") not in ("UTF8", "SQL_ASCII"):
                raise Refused(f"{self._address} cannot hold every text; create it as UTF8")
            self._prepare()

    def close(self) -> None:
        for held in (self._socket, self._connection):
            if held:
                held.close()

    def hang_up(self) -> None:
        """From any thread: make whatever waits on the server fail now."""
        if self._socket:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def pull(self, cursor: Cursor) -> list[tuple[int, str, str]]:
        """The next rows: number, stamp and event."""
        with self._transaction():
            page = self._rows(_PAGE, cursor.pulled)
            self._check(cursor)
        return page

    def with_ids(self, ids: list[str]) -> list[Event]:
        with self._explained():
            return _readable(self._among("SELECT event FROM engram_events WHERE id", ids))

    def push(
        self, cursor: Cursor, shared: list[Event], purges: list[Event], claims: Collection[str] = ()
    ) -> tuple[int, Cursor]:
        """Add the events that are new. `purges` are added only where their memory is known.

        The erasures in `claims` do not get a script's rights.
        Returns how many were added, and a cursor that stands on the last row.
        """
        with self._transaction():
            # Numbers are given out and committed under one lock, so a reader never sees a gap
            # that is filled later. Readers are not held up.
            self._db.execute("LOCK TABLE engram_events IN EXCLUSIVE MODE")
            self._check(cursor)
            last = self._rows("SELECT seq, stamp FROM engram_events ORDER BY seq DESC LIMIT 1")
            row, stamp = last[0] if last else (0, None)
            events = self._missing(shared + self._of_known_memories(purges))
            if events:
                stamp = os.urandom(8).hex()
                self._insert(self._rewritten(events, {*claims}), {*claims}, row, stamp)
        if Rewrites(events).thorough:
            with self._explained():  # an update leaves the old row in the table's file
                self._db.execute("VACUUM (SKIP_LOCKED) engram_events")
        return len(events), Cursor(row=row + len(events), stamp=stamp)

    @property
    def _db(self) -> psycopg.Connection[Any]:
        assert self._connection
        return self._connection

    def _connect(self, attempts: list[tls.Options]) -> None:
        failures = []
        for each in attempts:
            try:
                with self._explained():
                    db = psycopg.connect(autocommit=True, prepare_threshold=None, **each)
            except Unavailable as failure:
                failures.append(failure)
            else:
                self._connection = db
                self.in_the_clear = tls.is_remote(each) and not db.pgconn.ssl_in_use
                return
        # A refusal needs mending, so it is told before another host's silence.
        raise min(failures, key=lambda failure: isinstance(failure, Offline))

    def _rows(self, sql: str, *bindings: object) -> list[Any]:
        found = self._db.execute(sql, bindings).fetchall()
        self.answers += 1
        return found

    def _among(self, select: str, ids: Sequence[str]) -> list[Any]:
        return self._rows(f"{select} {_AMONG}", ",".join(ids)) if ids else []

    def _prepare(self) -> None:
        describe = "SELECT obj_description(to_regclass('engram_events'), 'pg_class')"
        [(found,)] = self._rows(describe)
        if found is None:
            with self._transaction():
                self._db.execute("SELECT pg_advisory_xact_lock(hashtext('engram_events'))")
                self._db.execute(_SCHEMA)
        elif found != _FORMAT:
            raise Refused(f"{self._address} is marked {found[:60]!r}; upgrade Engram")

    def _check(self, cursor: Cursor) -> None:
        found = self._rows("SELECT stamp FROM engram_events WHERE seq = %s", cursor.row)
        if (found[0][0] if found else None) != cursor.stamp:
            raise Rewound

    def _of_known_memories(self, events: list[Event]) -> list[Event]:
        select = "SELECT DISTINCT memory FROM engram_events WHERE memory"
        known = {memory for (memory,) in self._among(select, rewrites.memories_of(events))}
        aliases = self._among("SELECT id FROM engram_events WHERE id", [*Rewrites(events).aliases])
        known.update(id_ for (id_,) in aliases)
        return [
            event
            for event in events
            if event["body"].get("memory") in known
            or not known.isdisjoint(Rewrites([event]).aliases)
        ]

    def _missing(self, events: list[Event]) -> list[Event]:
        """What is confirmed replaces its copy that an import demoted or an agent blanked."""
        select = "SELECT id, claimed FROM engram_events WHERE id"
        stored = dict(self._among(select, [event["id"] for event in events]))
        demoted = [
            e["id"] for e in events if stored.get(e["id"]) and e["body"].get("trust") == CONFIRMED
        ]
        ratified = stored.keys() & confirmed_ids(events)
        again = [e for e in events if e["id"] in ratified and e["type"] in VERSION_TYPES]
        held = self._of(rewrites.memories_of(again))
        blank = {event["id"] for event in held if "text" not in event["body"]}
        self._update([e for e in regained(held, events, vouched=True) if e["id"] in blank])
        if demoted:
            self._db.execute(f"DELETE FROM engram_events WHERE id {_AMONG}", [",".join(demoted)])
        known = stored.keys() - demoted
        return [event for event in events if event["id"] not in known]

    def _rewritten(self, events: list[Event], claims: set[str]) -> list[Event]:
        """Purges and redactions apply whichever came first, and before the text is sent."""
        select = "SELECT id, claimed, event FROM engram_events WHERE"
        earlier = self._among(f"{select} rewrites AND memory", rewrites.memories_of(events))
        earlier += self._rows(f"{select} rewrites AND memory IS NULL")
        claims = claims | {id_ for id_, claimed, _ in earlier if claimed}
        fresh = self._rewrites(events, events, claims)
        self._update(fresh.changed(self.with_ids([*fresh.aliases])))
        if fresh.redactions:
            after = 0
            while page := self._rows(_PAGE, after):
                self._update(fresh.changed(_readable(page)))
                after = page[-1][0]
        else:
            for start in range(0, len(memories := list(fresh.tombstones)), _MEMORIES_AT_ONCE):
                self._update(fresh.changed(self._of(memories[start : start + _MEMORIES_AT_ONCE])))
        return self._rewrites([*fresh.events, *_readable(earlier)], events, claims).applied(events)

    def _rewrites(self, among: list[Event], arriving: list[Event], claims: set[str]) -> Rewrites:
        """The replica grants a script its rights, and expires a version by the server's clock."""
        coming = rewrites.by_memory(event for event in arriving if "memory" in event["body"])

        def stored(memories: list[str]) -> list[Event]:
            return [event for each in memories for event in coming[each]] + self._of(memories)

        scripted = [e for e in among if e["type"] in rewrites.TYPES and by_script(e)]
        scripted = [event for event in scripted if event["id"] not in claims]
        own = [event["id"] for event in scripted if not event["body"].get("proposal")]
        found = Rewrites(among, stored, Redactions(among, own))
        for stone in (event for event in scripted if event["type"] == "purged"):
            found.erasing.update(stone["body"]["targets"] if stone["body"].get("whole") else ())
        if found.tombstones:
            [(now,)] = self._rows("SELECT extract(epoch FROM now())::float8")
            found.expired_by = clock.stamp(now)
        return found

    def _of(self, memories: list[str]) -> list[Event]:
        return _readable(self._among("SELECT event FROM engram_events WHERE memory", memories))

    def _update(self, events: list[Event]) -> None:
        self._db.cursor().executemany(
            "UPDATE engram_events SET event = %s WHERE id = %s",
            [(orjson.dumps(event).decode(), event["id"]) for event in events],
        )

    def _insert(self, events: list[Event], claims: set[str], after: int, stamp: str | None) -> None:
        with self._db.cursor().copy("COPY engram_events FROM STDIN (FORMAT binary)") as copy:
            copy.set_types(["int8", "text", "text", "text", "bool", "bool", "text"])
            for seq, event in enumerate(events, after + 1):
                body, line = event["body"], orjson.dumps(event).decode()
                flags = (
                    event["type"] in rewrites.TYPES,
                    bool(body.get("claimed")) or event["id"] in claims,
                )
                copy.write_row((seq, stamp, event["id"], body.get("memory"), *flags, line))

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._explained(), self._db.transaction():
            self._db.execute(_TRANSACTION_SETTINGS)
            yield

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """The driver's error is left out of the chain, which keeps it out of tracebacks."""
        try:
            yield
        except psycopg.Error as error:
            said = error.diag.message_primary or str(error)
            first = said.partition("\n")[0].rpartition("failed: ")[2]
            cause = " ".join(self._address.without_secrets(first).split())[:300]
            broken = isinstance(error, psycopg.OperationalError) and not error.sqlstate
            turned_away = any(sign in said for sign in _TURNED_AWAY)
            if (broken and not turned_away) or any(sign in said for sign in _PASSING):
                raise Offline(f"{self._address} cannot be reached: {cause}") from None
            raise Unavailable(f"{self._address} refused: {cause}{tls.remedy(said)}") from None


def _readable(rows: list[Any]) -> list[Event]:
    """A row that someone has mangled is reported when it is pulled, and holds up no push."""
    events = []
    for *_, line in rows:
        with suppress(ValueError, Refused):
            events.append(foreign.checked(orjson.loads(line)))
    return events
