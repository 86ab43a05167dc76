"""Keeping the memories of each vault in step with its notes."""

from __future__ import annotations

import asyncio
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import TYPE_CHECKING

from buffer import clock, policy
from buffer.capture import readable
from buffer.config import Config
from buffer.errors import Refused
from buffer.observation import draft
from buffer.policy import private
from buffer.records import Draft
from engram.features.vault import files, mirror_file
from engram.features.vault.files import Listing, Stamp
from engram.features.vault.folders import Folders, Seen, fit_to_keep
from engram.features.vault.ledger import Entry, Ledger
from engram.features.vault.note import memories_of_note
from engram.features.vault.watch import Watch
from engram.service.documents import replace_documents
from engram.store import memory_ids
from engram.store.promotions import ENGRAM, SOURCE
from scanners.documents.section import thread_of
from scanners.keys import fingerprint

if TYPE_CHECKING:
    from engram.service.core import Service
    from engram.service.registry import Job

_SECTIONS_A_BATCH = 500
_READER = 3  # raise it to have every note read again


@dataclass(slots=True)
class _Change:
    path: str
    name: str
    entry: Entry
    at: float | None  # a note that is new to Engram dates from its file; an edit, from now
    former: str | None  # its name before it was moved


class Vaults(Watch):
    def __init__(self, service: Service, job: Job) -> None:
        super().__init__(service, job)
        self._vaults: dict[str, _Vault] = {}
        self._lock = asyncio.Lock()

    async def one_pass(self) -> None:
        home = self.service.home
        async with self._lock:
            folders = Folders(home)
            self._vaults = {
                root: self._vaults.get(root) or _Vault(self.service, root)
                for root in folders.vaults
            }
            for root, vault in self._vaults.items():
                denied = Config(home).denied_globs()
                await vault.follow(folders.vaults[root], folders.mirror_path, denied)
            self.size = sum(vault.size for vault in self._vaults.values())

    async def holds(self, path: str) -> bool:
        for ledger in [vault.ledger for vault in self._vaults.values()]:
            if (entry := (await ledger.entries()).get(ledger.name_of(path))) and entry.identity:
                return True
        return False

    async def remove(self, root: str, agent: str | None) -> int:
        """Take its notes out of search, and count them."""
        async with self._lock:
            vault = _Vault(self.service, root)
            entries = await vault.ledger.entries()
            self._vaults.pop(root, None)
            await vault.retire(entries, agent or ENGRAM)
            folders = Folders(self.service.home)
            folders.vaults.pop(root, None)
            folders.save()
        return _count_indexed(entries)


class _Vault:
    def __init__(self, service: Service, root: str) -> None:
        self._service = service
        self._root = root
        self._settled: tuple[Listing, str] | None = None
        self.ledger = Ledger(service, root)
        self.size = 0

    async def follow(self, stored: Seen, mirror: str, denied: list[str]) -> None:
        found = await asyncio.to_thread(self._look, stored, mirror)
        if found is None:
            self._settled = None
            self._record(stored | {"missing": True, "faults": []})
            return
        listing, identity = found
        self.size, rules = len(listing.files), fingerprint(_READER, *denied)
        if (listing, rules) == self._settled:
            return
        entries = await self.ledger.entries()
        changes, gone = await asyncio.to_thread(self._compare, listing, entries, rules)
        await self.retire(gone)
        faults = [f"{path}: {why}" for path, why in listing.unreadable.items()]
        readings = self._readings(changes, denied, faults)
        while batch := await asyncio.to_thread(_next_batch, readings):
            await self._store(batch)
        # A file that could not be read is tried again when it, or any other, changes.
        self._settled = listing, rules
        entries = await self.ledger.entries()
        faults += self._cut_short(listing, entries)
        notes, faults = _count_indexed(entries), fit_to_keep(faults)
        self._record({"notes": notes, "missing": False, "faults": faults, "identity": identity})

    def _cut_short(self, listing: Listing, entries: dict[str, Entry]) -> list[str]:
        dropped = {name: entry.dropped for name, entry in entries.items() if entry.dropped}
        return [
            f"{path}: {private.notice(characters)} are left out"
            for path in (listing.files if dropped else ())
            if (characters := dropped.get(self.ledger.name_of(path)))
        ]

    async def retire(self, entries: dict[str, Entry], agent: str = ENGRAM) -> None:
        if entries:
            emptied: dict[str, list[Draft]] = {each.thread: [] for each in entries.values()}
            await replace_documents(self._service, emptied, agent)
            await self.ledger.put({name: Entry(each.thread) for name, each in entries.items()})

    def _record(self, seen: Seen) -> None:
        folders = Folders(self._service.home)
        folders.vaults[self._root] = seen
        folders.save()

    def _look(self, stored: Seen, mirror: str) -> tuple[Listing, str] | None:
        """None if the folder is gone. An unmounted disk leaves another, empty one in its place."""
        try:
            stat = os.stat(self._root)
            identity = f"{stat.st_dev}:{stat.st_ino}"
            if stored["notes"] and identity != stored["identity"] and not os.listdir(self._root):
                return None
        except OSError:
            return None
        listing = files.walk(self._root, skip=(mirror, self._service.home.root))
        listing.files = {path: s for path, s in listing.files.items() if not _is_hidden(path)}
        return (listing, identity) if os.path.isdir(self._root) else None

    def _compare(
        self, listing: Listing, entries: dict[str, Entry], rules: str
    ) -> tuple[list[_Change], dict[str, Entry]]:
        """The notes to read, and those that are gone.

        A moved note keeps its thread, so what was forgotten or purged in it stays away.
        """
        paths = {self.ledger.name_of(path): path for path in listing.files}
        unseen = tuple(map(self.ledger.name_of, listing.unreadable))
        held = {name: entry for name, entry in entries.items() if entry.reading}
        gone = {n: e for n, e in held.items() if n not in paths and not n.startswith(unseen)}
        by_identity = {entry.identity: name for name, entry in gone.items()}
        taken = {entry.thread for entry in entries.values()}
        changes = []
        for name, path in paths.items():
            stamp = listing.files[path]
            identity, reading = _identity(stamp), fingerprint(*stamp, rules)
            if former := None if name in held else by_identity.pop(identity, None):
                thread, at = gone.pop(former).thread, stamp.modified / 1e9
            elif name in entries:
                thread, at = entries[name].thread, None
            else:
                threads = (thread_of(path + "\0" * attempt) for attempt in count())
                thread, at = next(t for t in threads if t not in taken), stamp.modified / 1e9
            if name not in entries or entries[name].reading != reading:
                changes.append(_Change(path, name, Entry(thread, identity, reading), at, former))
        return changes, gone

    def _readings(
        self, changes: list[_Change], denied: list[str], faults: list[str]
    ) -> Iterator[tuple[_Change, list[Draft]]]:
        """A note that cannot be read keeps the text that it had."""
        for change in changes:
            try:
                drafts = None if policy.denied(change.path, denied) else self._drafts(change)
            except FileNotFoundError:
                continue
            except (OSError, Refused) as error:
                faults.append(f"{change.path}: {getattr(error, 'strerror', error)}")
                continue
            if drafts is None:
                change.entry = change.entry._replace(identity="")
            yield change, drafts or []

    def _drafts(self, change: _Change) -> list[Draft] | None:
        """None for a file of a mirror, wherever it has been moved."""
        content = files.read_bytes(change.path)
        if mirror_file.marked_memory(content):
            return None
        path = readable(change.path)
        name, service = os.path.relpath(path, self._root), self._service
        text, thread = files.decoded(content), change.entry.thread
        drafts = [
            draft(fields, service.home, source=SOURCE, agent=SOURCE, global_key=True)
            for fields in memories_of_note(text, thread, name, path, service.projects)
        ]
        dropped = private.public_part(text)[1]
        change.entry = change.entry._replace(dropped=dropped)
        if change.at and 0 < change.at < time.time():
            for each in drafts:
                each["body"]["at"] = clock.stamp(change.at)
        return drafts

    async def _store(self, batch: list[tuple[_Change, list[Draft]]]) -> None:
        sources = {source for _, drafts in batch for each in drafts for source in _sources(each)}
        purged = set(await memory_ids.purged_among(self._service.log, sources))
        by_thread = {
            change.entry.thread: [each for each in drafts if purged.isdisjoint(_sources(each))]
            for change, drafts in batch
        }
        await replace_documents(self._service, by_thread)
        moved = [change.former for change, _ in batch if change.former]
        await self.ledger.put({change.name: change.entry for change, _ in batch}, instead_of=moved)


def _count_indexed(entries: dict[str, Entry]) -> int:
    return sum(bool(entry.identity) for entry in entries.values())


def _is_hidden(path: str) -> bool:
    """Such as an editor's lock, or macOS's `._note.md`."""
    return files.is_skipped(path.rpartition("/")[2])


def _identity(stamp: Stamp) -> str:
    return fingerprint(stamp.inode, stamp.size, stamp.modified)


def _sources(section: Draft) -> list[str]:
    sources: list[str] = section["body"]["data"].get("derived_from", [])
    return sources


def _next_batch(
    readings: Iterator[tuple[_Change, list[Draft]]],
) -> list[tuple[_Change, list[Draft]]]:
    batch, size = [], 0
    for change, drafts in readings:
        batch.append((change, drafts))
        size += 1 + len(drafts)
        if size >= _SECTIONS_A_BATCH:
            break
    return batch
