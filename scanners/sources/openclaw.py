"""OpenClaw's sessions: Pi's entries, in files or in each agent's database."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import partial

from scanners import database, files, stores
from scanners.database import Database
from scanners.machine import Machine
from scanners.records import Cursor, Prompt, Record, Reply, Unit, each
from scanners.sources import pi

_ENVELOPE = re.compile(
    r"^[A-Z][\w ]{0,60} \(untrusted[\w ,]{0,40}\):\n```json\n.*?(?:\n```|\Z)"
    r"|^System(?: \(untrusted\))?: \[[^\n]*|^\[message_id: [^\n]*"
    r"|^\[[^]\n]{0,200}\d{4}-\d\d-\d\d \d\d:\d\d[^]\n]{0,30}\] ",
    re.MULTILINE | re.DOTALL,
)
_BY_PROGRAM = (
    *("Read HEARTBEAT.md", "[OpenClaw heartbeat", "[cron:", "A new session was started via"),
    *("Pre-compaction memory flush", "[Subagent Context]", "[System Message]"),
)
_MARKS = re.compile(r"\[\[\s?reply_to[^]\n]{0,80}\]\]|\A\s*(?:NO_REPLY|HEARTBEAT_OK)\s*\Z")
_EVENTS = "FROM transcript_events WHERE session_id = ? ORDER BY seq"


def units(machine: Machine) -> Iterator[Unit]:
    root = f"{machine.folder('OPENCLAW_STATE_DIR', '.openclaw')}/agents"
    databases = files.matching(root, "*/agent/openclaw-agent.sqlite")
    yield from files.units(databases, read_database, wal=True)
    paths = files.matching(root, "*/sessions/*.jsonl", "*/sessions/*.jsonl.reset.*Z")
    yield from files.units(
        (p for p in paths if not re.search(r"\.(checkpoint|trajectory)\.", p)), read
    )


def read(path: str, cursor: Cursor) -> Iterator[Record]:
    return _unwrapped(pi.read(path, cursor))


def read_database(path: str, _: Cursor) -> Iterator[Record]:
    with database.reading(path) as db:
        if "transcript_events" in db.tables:  # before that, it held no chats
            listing = "SELECT session_id, count(*), max(seq) FROM transcript_events GROUP BY 1"
            for thread, *state in db.rows(listing):
                yield stores.in_database(path, thread, state, partial(_stored, db, thread))


def _stored(db: Database, thread: str) -> Iterator[Record]:
    session, packed = pi.Session(thread), db.columns_or_null("transcript_events", "event_zstd")

    def records(row: tuple[str | None, bytes]) -> Iterator[Record]:
        return session.records(files.parse(row[0]) if row[0] else stores.unpacked(row[1]))

    return _unwrapped(each(db.rows(f"SELECT event_json, {packed} {_EVENTS}", thread), records))


def _unwrapped(records: Iterable[Record]) -> Iterator[Record]:
    """Without what its gateway puts around the messages of a chat service."""
    for record in records:
        if isinstance(record, Prompt):
            record.simulated = record.text.startswith(_BY_PROGRAM)
            record.text = _ENVELOPE.sub("", record.text).strip()
            record.simulated |= record.text.startswith(_BY_PROGRAM)
        elif isinstance(record, Reply):
            record.text = _MARKS.sub("", record.text)
        yield record
