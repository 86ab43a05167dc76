"""Keeping the index in step with the log. Its position is saved with its output."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from typing import Any, NamedTuple

import orjson

from buffer import clock
from buffer.errors import Unavailable
from buffer.kinds import DELIBERATE_KINDS
from buffer.records import Document, Event
from engram.index import agenda, remains, schema, tallies, words
from engram.index.changes.links import Links
from engram.index.memory import facets_of, memory_of
from engram.index.schema import NEVER
from engram.index.vectors import VectorStore
from engram.store import free_space, log_format, sqlite
from engram.store.lineage import (
    CURRENT,
    ERASED,
    FORGOTTEN,
    REPLACED,
    VERSION_TYPES,
    Lineage,
    Version,
    fold,
    joined_to,
)
from engram.store.log import listed
from engram.store.long_memories import MANY_EVENTS, Tails, tail_of
from engram.store.sqlite import IN_LIST


class _Added(NamedTuple):
    version: Version
    memory: Document
    document: str  # the memory, as JSON
    text: str  # to be searched


class Projection:
    """Used from one thread."""

    def __init__(self, log_path: str, index_path: str, *, log_is_sound: bool = True) -> None:
        self.position = 0
        self.damage: str | None = None  # why the index that was there could not be opened
        self._path = index_path
        self._log = log_format.open_for_reading(log_path)
        try:
            self._open()
            usable = self._continues_the_log()
        except sqlite.UNREADABLE as error:
            if sqlite.is_passing(error):
                raise
            self.damage = sqlite.cause(error)
            usable = False
        if not usable:
            if not log_is_sound:  # a repair may need what the index holds
                raise Unavailable("the index cannot be rebuilt until the log is repaired")
            self.start_over()

    def close(self) -> None:
        self.db.close()
        self._log.close()

    def start_over(self) -> None:
        if hasattr(self, "db"):
            self.db.close()
        sqlite.delete(self._path)
        self._open()

    @property
    def displaced(self) -> bool:
        return sqlite.identity(self._path) != self._identity

    def step(self) -> bool:
        """Project the next events, if there are any."""
        page = next(log_format.pages(self._log, self.position), None)
        if not page:
            return False
        fresh = [_event(row) for row in page]
        lineages: dict[str, list[Event]] = defaultdict(list)
        for event in fresh:
            if "memory" in event["body"]:
                lineages[event["body"]["memory"]].append(event)
        tails = {
            memory: tail
            for memory, events in lineages.items()
            if (tail := self._tails.get(memory)) and tail.takes(events)
        }
        self._tails.drop(lineages)  # also if this step fails
        earlier = f"{log_format.SELECT_EVENTS} WHERE memory {IN_LIST} AND +seq <= ?"
        whole = listed(lineages.keys() - tails)
        for event in map(_event, sqlite.rows(self._log, earlier, whole, self.position)):
            lineages[event["body"]["memory"]].append(event)
        versions, longer = [], {}
        for memory, events in lineages.items():
            tail = tails.get(memory)
            lineage = fold(events + tail.events if tail else events)
            if tail or len(events) > MANY_EVENTS:
                longer[memory] = tail_of(lineage, whole=not tail)
            versions += [
                version
                for version in _versions(lineage)
                if not tail or version.id in tail.open or version.event["seq"] > self.position
            ]
        last = fresh[-1]
        with self.db:
            self._write(versions, last["seq"])
            self.links.project(versions, fresh, self.position)
            joins = [(whole, each["body"]["memory"]) for each in fresh for whole in joined_to(each)]
            self._insert("OR IGNORE INTO joined", joins)
            sqlite.set_mark(self.db, "position", last["seq"])
            sqlite.set_mark(self.db, "last_event", last["id"])
        self.position = last["seq"]
        for memory, tail in longer.items():
            self._tails.keep(memory, tail)
        return True

    def discrepancy(self) -> str | None:
        """How the index differs from what the log calls for, if it does."""
        expected = sqlite.value(
            self._log,
            f"SELECT count(*) FROM events WHERE seq <= ? AND type IN {VERSION_TYPES}",
            self.position,
        )
        with_text = sqlite.value(self.db, "SELECT count(*) FROM versions WHERE state != ?", ERASED)
        counts = {"versions": expected, "documents": with_text, "words_docsize": with_text}
        for table, wanted in counts.items():
            if (found := sqlite.value(self.db, f"SELECT count(*) FROM {table}")) != wanted:
                return f"{table} has {found} rows where the log calls for {wanted}"
        return self.vectors.discrepancy(with_text)

    def wipe_free_space(self) -> None:
        self.links.forget_texts()
        self.db.execute("INSERT INTO words (words) VALUES ('optimize')")  # drops deleted terms
        free_space.wipe(self.db, self._path)

    def _open(self) -> None:
        self.db = schema.open_for_writing(self._path)
        self.vectors = VectorStore(self.db)
        self.links = Links(self.db)
        self._tails = Tails()
        self.position = sqlite.mark(self.db, "position") or 0
        self._identity = sqlite.identity(self._path)

    def _continues_the_log(self) -> bool:
        event_there = sqlite.value(self._log, "SELECT id FROM events WHERE seq = ?", self.position)
        return bool(
            self.db.pragma("user_version") == schema.INDEX_VERSION
            and event_there == sqlite.mark(self.db, "last_event")
        )

    def _write(self, versions: list[Version], touched: int) -> None:
        versions.sort(key=lambda version: version.event["seq"])
        known = [v.event["seq"] for v in versions if v.event["seq"] <= self.position]
        stored = dict(
            sqlite.rows(
                self.db, f"SELECT seq, document FROM documents WHERE seq {IN_LIST}", listed(known)
            )
        )
        rows, added = [], []
        for version in versions:
            seq = version.event["seq"]
            memory = None if version.state == ERASED else memory_of(version.event)
            document = orjson.dumps(memory).decode() if memory else ""
            text = words.searchable_text(memory) if memory else ""
            if document != stored.get(seq, ""):
                if seq in stored:
                    self._remove(seq, orjson.loads(stored[seq]))
                if memory:
                    added.append(_Added(version, memory, document, text))
            rows.append((seq, touched, *_columns(version, memory, text)))
        tallies.count(self.db, known, -1)
        self._insert("OR REPLACE INTO versions", rows)
        tallies.count(self.db, [row[0] for row in rows], 1)
        self._add(added)
        agenda.project(self.db, versions, self.position)

    def _add(self, added: list[_Added]) -> None:
        documents, facets, unembedded, texts = [], [], [], []
        for version, memory, document, text in added:
            seq = version.event["seq"]
            documents.append((seq, memory["id"], document, remains.links_of(version.event)))
            facets += [(facet, seq) for facet in facets_of(memory)]
            urgent = version.state == CURRENT and memory["kind"] in DELIBERATE_KINDS
            unembedded.append((seq, urgent, clock.seconds(memory["at"]), len(text)))
            texts.append((seq, words.indexed_text(text)))
        self._insert("INTO documents", documents)
        self._insert("INTO facets", facets)
        self._insert("INTO unembedded", unembedded)
        self._insert("INTO words (rowid, text)", texts)

    def _insert(self, where: str, rows: list[tuple[Any, ...]]) -> None:
        """As one statement, so that SQLite works beside the other threads and not by turns."""
        if rows:
            values = ", ".join(f"value ->> {place}" for place in range(len(rows[0])))
            self.db.execute(f"INSERT {where} SELECT {values} FROM jsonb_each(?)", (listed(rows),))

    def _remove(self, seq: int, memory: Document) -> None:
        self.db.execute("DELETE FROM documents WHERE seq = ?", (seq,))
        self.db.execute("DELETE FROM words WHERE rowid = ?", (seq,))
        self.db.executemany(
            "DELETE FROM facets WHERE facet = ? AND seq = ?", [(f, seq) for f in facets_of(memory)]
        )
        self.vectors.remove(seq)
        self.links.drop([seq])


def _event(row: tuple[int, str]) -> Event:
    event: Event = orjson.loads(row[1])
    event["seq"] = row[0]
    return event


def _versions(lineage: Lineage) -> list[Version]:
    if len(lineage.events) > 1 and lineage.in_state(FORGOTTEN) and not lineage.in_state(CURRENT):
        for version in lineage.in_state(REPLACED):  # a forgotten memory's past is hidden with it
            version.until = version.since
    return list(lineage.versions.values())


def _columns(version: Version, memory: Document | None, text: str) -> tuple[Any, ...]:
    if memory is None:
        return (ERASED, "", "", "", "", "", "", 0, 0, 0, NEVER, 0, 0, 0, 0, "")
    since = clock.seconds(version.since)
    held = version.state in (CURRENT, REPLACED)
    digest = hashlib.blake2b(f"{memory['kind']}\0{text}".encode(), digest_size=8).digest()
    return (
        *(version.state, version.trust, memory["kind"], memory["project"] or ""),
        *((memory[name] or "").casefold() for name in ("agent", "source", "thread")),
        clock.seconds(memory["at"]),
        since,
        since if not held else clock.seconds(version.until) if version.until else NEVER,
        clock.seconds(memory["expires"]) if "expires" in memory else NEVER,
        len(text),
        int.from_bytes(digest, signed=True),
        version.feedback,
        ("?" in memory["text"]) + memory["text"].endswith("?"),
        version.review,
    )
