"""The layout of `index.db`. It has no migrations: another version is rebuilt from the log."""

from __future__ import annotations

from buffer.kinds import DELIBERATE_KINDS
from engram.store import sqlite

TYPE_CHECKING = False
if TYPE_CHECKING:
    import apsw

INDEX_VERSION = 3
TOKENIZER = ("porter", "unicode61", "remove_diacritics", "2")
NEVER = 1e18  # in place of NULL, so that times compare the same in SQL and in arrays
TOTALS_KEY = "project, kind, agent, source, trust"
QUARTER = 900  # of an hour: in every time zone, a day starts at one
ACTIVITY_KEY = f"agent, CAST(at / {QUARTER} AS INTEGER), kind IN {DELIBERATE_KINDS}"

_SCHEMA = f"""
CREATE TABLE marks (name TEXT PRIMARY KEY, value) WITHOUT ROWID;

-- One row a version, numbered by its event's position in the log. Narrow, to load quickly.
CREATE TABLE versions (
    seq INTEGER PRIMARY KEY,
    touched INTEGER NOT NULL,  -- the position that last changed this row
    state TEXT NOT NULL,
    trust TEXT NOT NULL,
    kind TEXT NOT NULL,
    project TEXT NOT NULL,
    agent TEXT NOT NULL,       -- agent, source and thread are case-folded
    source TEXT NOT NULL,
    thread TEXT NOT NULL,
    at REAL NOT NULL,
    since REAL NOT NULL,       -- true from since to until, by the writers' clocks
    until REAL NOT NULL,
    expires REAL NOT NULL,
    length INTEGER NOT NULL,
    digest INTEGER NOT NULL,   -- equal for repeats of one text and kind
    feedback REAL NOT NULL,    -- from -1, wrong, to 1, useful
    asks INTEGER NOT NULL,     -- 1 if the text holds a question, 2 if it ends with one
    review TEXT NOT NULL       -- why it waits for a person, or ''
);
CREATE INDEX versions_touched ON versions (touched);
CREATE INDEX versions_at ON versions (at);
CREATE INDEX versions_project ON versions (project, kind, at);
CREATE INDEX versions_sort ON versions (trust, source, agent, kind, project, at)
WHERE state = 'current';
CREATE INDEX versions_thread ON versions (thread, at) WHERE thread != '';
CREATE INDEX versions_digest ON versions (digest);
CREATE INDEX versions_expiring ON versions (expires) WHERE expires < {NEVER};
CREATE INDEX versions_review ON versions (
    kind = 'preference', review != 'new', seq, review, kind, expires, project, agent
) WHERE review != '';

-- How many current versions there are of each sort, and of each author in each quarter hour.
CREATE TABLE totals (
    project TEXT, kind TEXT, agent TEXT, source TEXT, trust TEXT, count INTEGER NOT NULL,
    PRIMARY KEY ({TOTALS_KEY})
) WITHOUT ROWID;
CREATE TABLE activity (
    agent TEXT, quarter INTEGER, deliberate INTEGER, count INTEGER NOT NULL,
    PRIMARY KEY (agent, quarter, deliberate)
) WITHOUT ROWID;
CREATE INDEX totals_emptied ON totals (count) WHERE count = 0;
CREATE INDEX activity_emptied ON activity (count) WHERE count = 0;

-- Open tasks and appointments, and when each stops being worth a look.
CREATE TABLE agenda (seq INTEGER PRIMARY KEY, lapses REAL NOT NULL);
CREATE INDEX agenda_lapses ON agenda (lapses);

-- Current versions that a later memory could outdate. `code` is NULL until the version can be
-- compared, and `bar` until it has been: see `engram.index.changes.links`.
CREATE TABLE claims (
    seq INTEGER PRIMARY KEY, memory TEXT NOT NULL, circle TEXT, bar INTEGER, code BLOB
);
CREATE INDEX claims_memory ON claims (memory);
CREATE INDEX claims_waiting ON claims (code IS NULL, seq) WHERE bar IS NULL;
-- The earlier claims that are nearest to each, and of those, the ones that it may replace.
CREATE TABLE nearest (older INTEGER, newer INTEGER, PRIMARY KEY (older, newer)) WITHOUT ROWID;
CREATE INDEX nearest_newer ON nearest (newer);
CREATE TABLE changes (older INTEGER, newer INTEGER, PRIMARY KEY (older, newer)) WITHOUT ROWID;
CREATE INDEX changes_newer ON changes (newer);
-- What was settled: pairs of memories that both hold, and versions that gave way to a memory.
CREATE TABLE both_hold (one TEXT, other TEXT, PRIMARY KEY (one, other)) WITHOUT ROWID;
CREATE TABLE gave_way (seq INTEGER PRIMARY KEY, memory TEXT NOT NULL, heir TEXT NOT NULL);
CREATE VIEW open_changes AS
SELECT older, newer, min(old.expires, new.expires) AS ends,
    old.trust = 'confirmed' AND new.trust != 'confirmed' AS disputed
FROM changes CROSS JOIN versions old ON old.seq = older CROSS JOIN versions new ON new.seq = newer
WHERE (new.feedback >= 0 OR new.trust = 'confirmed') AND NOT EXISTS (
    SELECT 1 FROM claims a CROSS JOIN claims b CROSS JOIN both_hold
    WHERE a.seq = older AND b.seq = newer
    AND one = min(a.memory, b.memory) AND other = max(a.memory, b.memory)
);

-- Exchanges that were erased because the `whole` one took them in.
CREATE TABLE joined (whole TEXT, memory TEXT, PRIMARY KEY (whole, memory)) WITHOUT ROWID;

CREATE TABLE documents (
    seq INTEGER PRIMARY KEY, id TEXT NOT NULL, document TEXT NOT NULL,
    links TEXT NOT NULL        -- the rest of the event, should the log lose it
);
CREATE INDEX documents_id ON documents (id);

-- 'tag:name', 'data:field=value', 'file:path/', 'failed' and the like, for filters.
CREATE TABLE facets (facet TEXT, seq INTEGER, PRIMARY KEY (facet, seq)) WITHOUT ROWID;

CREATE VIRTUAL TABLE words USING fts5 (
    text, content = '', contentless_delete = 1, tokenize = '{" ".join(TOKENIZER)}'
);
-- Leaves that fit in a page: an overflow page that is zeroed whole passes its checksum.
INSERT INTO words (words, rank) VALUES ('pgsz', 3900);
CREATE VIRTUAL TABLE occurrences USING fts5vocab (words, instance);

-- Vectors live in the sqlite-vec table `vectors`, which is made once the model is known.
CREATE TABLE unembedded (
    seq INTEGER PRIMARY KEY, urgent INTEGER NOT NULL, at REAL NOT NULL, length INTEGER NOT NULL
);
CREATE INDEX unembedded_order ON unembedded (urgent, at);
CREATE TABLE chunks (
    chunk INTEGER PRIMARY KEY AUTOINCREMENT, seq INTEGER NOT NULL, code BLOB NOT NULL,
    signs BLOB NOT NULL        -- a bit for each component of each of its pieces' codes
);
CREATE INDEX chunks_seq ON chunks (seq);
-- A long exchange has a code for each piece, and one chunk: their mean.
CREATE TABLE pieces (
    seq INTEGER, place INTEGER, digest INTEGER NOT NULL, code BLOB NOT NULL,
    PRIMARY KEY (seq, place)
) WITHOUT ROWID;
CREATE INDEX pieces_digest ON pieces (digest);

PRAGMA user_version = {INDEX_VERSION};
"""


def open_for_writing(path: str) -> apsw.Connection:
    db = sqlite.open_writable(path)
    try:
        sqlite.sum_pages(db)
        db.pragma("journal_mode", "wal")
        db.pragma("synchronous", "normal")
        db.pragma("cache_size", -4000)
        if not db.pragma("user_version"):
            with db:
                db.execute(_SCHEMA).fetchall()
    except BaseException:
        db.close()
        raise
    return db


def load_vector_extension(db: apsw.Connection) -> None:
    import sqlite_vec

    db.enable_load_extension(True)
    db.load_extension(sqlite_vec.loadable_path())
    db.enable_load_extension(False)
