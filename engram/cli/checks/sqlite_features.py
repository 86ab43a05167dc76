"""A real word query and a real vector query, since a library can import and still not work."""

from __future__ import annotations

from collections.abc import Iterator

import apsw

from buffer.home import Home
from engram.cli.checks import Finding, passed
from engram.index.schema import load_vector_extension
from engram.service.registry import problem

_PROBE = """
CREATE VIRTUAL TABLE words USING fts5 (text);
CREATE VIRTUAL TABLE vectors USING vec0 (vector float[2]);
INSERT INTO words VALUES ('probe');
INSERT INTO vectors (vector) VALUES ('[1, 0]'), ('[0, 1]');
SELECT rowid FROM words WHERE words MATCH 'probe';
SELECT rowid FROM vectors WHERE vector MATCH '[0, 1]' AND k = 1;
"""


def check(home: Home) -> Iterator[Finding]:
    try:
        db = apsw.Connection(":memory:")
        load_vector_extension(db)
        found = db.execute(_PROBE).fetchall()
        fault = None if found == [(1,), (2,)] else f"they answered {found}"
    except (apsw.Error, ImportError) as error:
        fault = str(error)
    if fault:
        what = f"FTS5 and sqlite-vec do not work: {fault}"
        yield problem(what, "reinstall Engram with wheels for this machine", failing=True)
    else:
        yield passed(f"SQLite {apsw.sqlite_lib_version()} answers word and vector queries")
