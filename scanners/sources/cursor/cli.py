"""The command line's store: a graph of blobs, named by their hashes."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator
from functools import cache, partial

from buffer.records import Foreign
from scanners import database, files
from scanners.database import Database
from scanners.machine import Machine
from scanners.records import UNKNOWN, Cursor, Record, Unit, each, moment
from scanners.sources.cursor.transcripts import message

_RANK = 1
_LINKS = (b"\x0a\x20", b"\x12\x20")  # to a message and to a subtree, each before a 32-byte id
_DEEPEST = 50


def units(machine: Machine) -> Iterator[Unit]:
    @cache
    def folders() -> dict[str, str]:
        known = machine.known_folders()
        return {hashlib.md5(os.fsencode(f), usedforsecurity=False).hexdigest(): f for f in known}

    def read_in_place(path: str, cursor: Cursor) -> Iterator[Record]:
        hashed = os.path.basename(os.path.dirname(os.path.dirname(path)))
        return read(path, cursor, folders().get(hashed))

    roots = [machine.folder("CURSOR_CONFIG_DIR", ".cursor"), f"{machine.config}/cursor"]
    for root in roots:
        found = files.matching(root, "chats/*/*/store.db", "acp-sessions/*/store.db")
        yield from files.units(found, read_in_place, wal=True)


def read(path: str, _: Cursor, cwd: str | None = None) -> Iterator[Record]:
    folder = os.path.dirname(path)
    cwd = files.side_file(f"{folder}/meta.json").get("cwd") or cwd
    with database.reading(path) as db:

        def chat(encoded: str) -> Iterator[Record]:
            meta = files.parse(bytes.fromhex(encoded))
            root, thread = meta["latestRootBlobId"], meta.get("agentId") or os.path.basename(folder)

            def records(_: Cursor) -> Iterator[Record]:
                return each(_messages(db, root, _DEEPEST, set()), partial(message, thread, cwd))

            began, modified = moment(meta.get("createdAt")) or 0, os.path.getmtime(path)
            if os.path.exists(f"{path}-wal"):
                modified = max(modified, os.path.getmtime(f"{path}-wal"))
            yield Unit(f"{path}#{thread}", root, records, modified, began, rank=_RANK)

        if db.tables >= {"meta", "blobs"}:
            yield from each((v for (v,) in db.rows("SELECT value FROM meta WHERE key = '0'")), chat)
        else:
            yield UNKNOWN


def _messages(db: Database, blob: str, depth: int, walked: set[str]) -> Iterator[Foreign]:
    data = db.value("SELECT CAST(data AS BLOB) FROM blobs WHERE id = ?", blob) or b""
    if data.startswith(b"{"):
        yield files.parse(data)
        return
    if blob in walked:
        return
    walked.add(blob)
    offset = 0
    while depth and offset + 34 <= len(data):
        linked = data[offset + 2 : offset + 34].hex()
        is_link = data[offset : offset + 2] in _LINKS
        if is_link and db.value("SELECT 1 FROM blobs WHERE id = ?", linked):
            yield from _messages(db, linked, depth - 1, walked)
            offset += 34
        else:
            offset += 1
