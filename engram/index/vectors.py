"""Vectors in sqlite-vec, each with a compact code that searches keep in memory."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import apsw
import numpy as np
import orjson
from numpy.typing import NDArray

from buffer.kinds import DELIBERATE_KINDS
from engram.index import schema, words
from engram.index.pieces import embedded_in_pieces, pieces_of
from engram.store import sqlite
from engram.store.log import listed

Floats = NDArray[np.float32]
Codes = NDArray[np.int8]
# A page that is zeroed whole passes its checksum, and takes one end or the other of a vector.
IS_ZEROED = """(
    substr(vector, 1, 32) = zeroblob(32) AND substr(code, 1, 8) != zeroblob(8)
    OR substr(vector, -32) = zeroblob(32) AND substr(code, -8) != zeroblob(8)
)"""
WITH_VECTORS = "chunks CROSS JOIN vectors ON vectors.rowid = chunk"
ZEROED = "a vector is zeroed"
_USUAL_CHARACTERS = 500


@dataclass(slots=True)
class Unembedded:
    seq: int
    digest: int
    text: str
    pieces: dict[int, str]  # by their place among its pieces; none if it is embedded whole


@dataclass(slots=True)
class Embedding:
    vectors: list[Floats] = field(default_factory=list)
    codes: dict[str, Codes] = field(default_factory=dict)  # by a piece's text


def code_scale(dimensions: int) -> float:
    """Components of a unit vector rarely pass 5 / sqrt(dimensions); that is mapped to 127."""
    return float(127 * dimensions**0.5 / 5)


def code_of(vector: Floats) -> Codes:
    scaled = np.rint(vector * code_scale(len(vector)))
    return np.asarray(np.clip(scaled, -127, 127), np.int8)


def signs_of(codes: Codes) -> NDArray[np.uint8]:
    return np.packbits(codes > 0, axis=-1)


def unless_zeroed(found: list[Any]) -> list[Any]:
    """Rows without their last column, which is `IS_ZEROED`."""
    if any(row[-1] for row in found):
        raise apsw.CorruptError(ZEROED)
    return [row[:-1] for row in found]


class VectorStore:
    def __init__(self, db: apsw.Connection) -> None:
        self._db = db
        schema.load_vector_extension(db)

    @property
    def model(self) -> str | None:
        """The fingerprint of the model that made every vector here."""
        fingerprint: str | None = sqlite.mark(self._db, "model")
        return fingerprint

    def use_model(self, fingerprint: str, dimensions: int) -> None:
        if self.model == fingerprint:
            return
        with self._db:
            # Small chunks, because vectors are fetched one by one and never scanned.
            self._db.execute(f"""
                DROP TABLE IF EXISTS vectors;
                CREATE VIRTUAL TABLE vectors USING vec0 (vector float[{dimensions}], chunk_size=8);
                DELETE FROM chunks;
                DELETE FROM pieces;
                INSERT OR IGNORE INTO unembedded
                SELECT seq, state = 'current' AND kind IN {DELIBERATE_KINDS}, at, length
                FROM versions WHERE state != 'erased';
            """)
            sqlite.set_mark(self._db, "model", fingerprint)

    def waiting(self, limit: int) -> list[Unembedded]:
        """Deliberate memories first, and the newest first: those are the ones asked about next."""
        found = sqlite.rows(
            self._db,
            "SELECT seq, digest, document FROM unembedded JOIN versions USING (seq) "
            "JOIN documents USING (seq) "
            "ORDER BY urgent DESC, unembedded.at DESC, unembedded.seq DESC LIMIT ?",
            limit,
        )
        waiting, characters = [], 0
        for seq, digest, document in found:
            memory = orjson.loads(document)
            pieces = pieces_of(memory) if embedded_in_pieces(memory) else []
            worthy = {place: each.text for place, each in enumerate(pieces) if each.worth_embedding}
            waiting.append(Unembedded(seq, digest, words.searchable_text(memory), worthy))
            characters += len(waiting[-1].text)
            if characters > limit * _USUAL_CHARACTERS:
                break
        return waiting

    def count_waiting(self) -> int:
        return int(sqlite.value(self._db, "SELECT count(*) FROM unembedded"))

    def known(self, item: Unembedded) -> Embedding:
        """What identical texts have: shell history repeats itself, and an exchange grows."""
        if not item.pieces:
            return Embedding(self._vectors_of(item.digest))
        texts = {_digest(text): text for text in item.pieces.values()}
        found = sqlite.rows(
            self._db,
            "SELECT value, (SELECT code FROM pieces WHERE digest = value) FROM json_each(?)",
            listed(texts),
        )
        return Embedding(codes={texts[d]: np.frombuffer(c, np.int8) for d, c in found if c})

    def _vectors_of(self, digest: int) -> list[Floats]:
        found = sqlite.rows(
            self._db,
            f"""SELECT vector, {IS_ZEROED} FROM {WITH_VECTORS} WHERE seq = (
                SELECT seq FROM versions CROSS JOIN chunks USING (seq) WHERE digest = ?
                ORDER BY versions.seq DESC LIMIT 1
            ) ORDER BY chunk""",
            digest,
        )
        return [np.frombuffer(vector, np.float32) for (vector,) in unless_zeroed(found)]

    def add(self, embedded: Sequence[tuple[Unembedded, Embedding]], fingerprint: str) -> None:
        """Skips what was erased, or changed its model, while it was being embedded."""
        if self.model != fingerprint:
            return
        with self._db:
            for item, embedding in embedded:
                still_wanted = sqlite.rows(
                    self._db,
                    "DELETE FROM unembedded WHERE seq = ?1 "
                    "AND (SELECT digest FROM versions WHERE seq = ?1) = ?2 RETURNING seq",
                    *(item.seq, item.digest),
                )
                if still_wanted:
                    self._insert(item, embedding)

    def _insert(self, item: Unembedded, embedding: Embedding) -> None:
        pieces = [(place, text, embedding.codes[text]) for place, text in item.pieces.items()]
        self._db.executemany(
            "INSERT INTO pieces VALUES (?, ?, ?, ?)",
            [(item.seq, place, _digest(text), code.tobytes()) for place, text, code in pieces],
        )
        signs = signs_of(np.array([code for *_, code in pieces], np.int8)).tobytes()
        for vector in embedding.vectors:
            self._db.execute(
                "INSERT INTO chunks (seq, code, signs) VALUES (?, ?, ?); "
                "INSERT INTO vectors (rowid, vector) VALUES (last_insert_rowid(), ?)",
                (item.seq, code_of(vector).tobytes(), signs, vector.tobytes()),
            )

    def remove(self, seq: int) -> None:
        self._db.execute("DELETE FROM unembedded WHERE seq = ?", (seq,))
        self._db.execute("DELETE FROM pieces WHERE seq = ?", (seq,))
        chunks = sqlite.rows(self._db, "DELETE FROM chunks WHERE seq = ? RETURNING chunk", seq)
        if chunks:
            self._db.executemany("DELETE FROM vectors WHERE rowid = ?", chunks)

    def discrepancy(self, texts: int) -> str | None:
        embedded, chunks = sqlite.rows(
            self._db, "SELECT count(DISTINCT seq), count(*) FROM chunks"
        )[0]
        if embedded + self.count_waiting() != texts:
            return f"{texts} texts, but {embedded} embedded and {self.count_waiting()} waiting"
        vectors = sqlite.value(self._db, "SELECT count(*) FROM vectors_rowids") if self.model else 0
        return None if vectors == chunks else f"{chunks} chunks, but {vectors} vectors"


def _digest(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)
