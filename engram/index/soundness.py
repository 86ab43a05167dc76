"""Reading all of the index, to find damage in the pages that no search has asked for yet."""

from __future__ import annotations

import apsw

from engram.index import schema
from engram.index.vectors import IS_ZEROED, WITH_VECTORS, ZEROED
from engram.store import sqlite

_DOCUMENTS = """
SELECT 'a document is zeroed' FROM documents
WHERE NOT (json_valid(document) AND json_valid(links)) LIMIT 1
"""
_VECTORS = f"SELECT '{ZEROED}' FROM {WITH_VECTORS} WHERE {IS_ZEROED} LIMIT 1"


def first_damage(path: str) -> str | None:
    return sqlite.first_damage(path, sqlite.QUICK_CHECK, _DOCUMENTS, _VECTORS, opener=_open)


def _open(path: str) -> apsw.Connection:
    db = sqlite.open_readonly(path)
    schema.load_vector_extension(db)
    db.execute("BEGIN")  # one snapshot, even if a model is chosen meanwhile
    if not sqlite.mark(db, "model"):
        db.execute("CREATE TEMP VIEW vectors AS SELECT 0 AS rowid, x'' AS vector")
    return db
