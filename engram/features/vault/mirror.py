"""Keeping the mirror in step with the log. All that it needs to know is in the two of them."""

from __future__ import annotations

import asyncio
import os
import re
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from buffer import clock, durable
from buffer.errors import EngramError, Refused
from buffer.kinds import DELIBERATE_KINDS
from buffer.phrases import plural
from engram.features.vault import files, mirror_file
from engram.features.vault.files import Listing, Stamp
from engram.features.vault.folders import Folders, fit_to_keep
from engram.features.vault.proposals import propose
from engram.features.vault.watch import Watch
from engram.store import memory_ids
from engram.store.lineage import PROPOSED, Lineage, fold

if TYPE_CHECKING:
    from engram.service.core import Service
    from engram.service.registry import Job

_TYPING_SECONDS = 60  # an edited file is left alone for this long, since its editor may be open
_MEMORIES_A_BATCH = 200
_POSITIONS_A_READ = 20_000
_ABANDONED = re.compile(r"/\.[^/]*-[0-9a-f]{8,12}\.md\.[0-9a-f]{8}\.partial$")


@dataclass(slots=True)
class _File:
    stamp: Stamp
    memory: str | None  # None for a file that is not Engram's
    proposal: str | None = None  # the version that holds its last edit
    proposed: bool = False  # whether that is the edit that it has now


class Mirror(Watch):
    def __init__(self, service: Service, job: Job) -> None:
        super().__init__(service, job)
        self._folder: _Folder | None = None
        self._settling = False

    async def settle(self) -> None:
        """Write every file as it should be, even one that was edited a moment ago."""
        self._settling = True
        await self.now()

    async def erase(self) -> None:
        """A redaction changes old events, so every file is checked."""
        self._folder = None
        await self.settle()
        if self._folder and self._folder.unerased:
            raise EngramError(f"the mirror still has erased text: {min(self._folder.unerased)}")

    async def one_pass(self) -> None:
        settling, self._settling = self._settling, False
        root = Folders(self.service.home).mirror_path
        present = bool(root) and await asyncio.to_thread(os.path.isdir, root)
        if not present:
            self._folder = None
        elif self._folder is None or self._folder.root != root:
            self._folder = _Folder(self.service, root)
        if folder := self._folder:
            await folder.follow(settling)
        self.size = len(folder.files) if folder else 0
        folders = Folders(self.service.home)
        if folders.mirror and folders.mirror_path == root:
            ours = sum(bool(each.memory) for each in folder.files.values()) if folder else 0
            faults = fit_to_keep(folder.faults()) if folder else []
            folders.mirror |= {"faults": faults, "missing": not present, "files": ours}
            folders.save()


class _Folder:
    def __init__(self, service: Service, root: str) -> None:
        self._service = service
        self.root = root
        self.files: dict[str, _File] = {}
        self.unerased: set[str] = set()
        self._position = 0
        self._due: dict[str, float] = {}  # memories whose files must be checked, and from when
        self._faults: dict[str, str] = {}  # by memory. A path would quote its text
        self._unreadable = 0

    def faults(self) -> list[str]:
        faults = [f"memory {memory[:12]}: {why}" for memory, why in self._faults.items()]
        if self._unreadable:
            faults.append(f"{plural(self._unreadable, 'path')} cannot be read")
        return faults

    async def follow(self, settling: bool) -> None:
        await self._notice_files()
        await self._notice_events()
        now = time.time()
        due = [memory for memory, when in self._due.items() if settling or when <= now]
        paths = defaultdict(list)
        for path, file in self.files.items() if due else ():
            paths[file.memory].append(path)
        for start in range(0, len(due), _MEMORIES_A_BATCH):
            batch = due[start : start + _MEMORIES_A_BATCH]
            events = await self._service.log.events_of(batch)
            for memory in batch:
                self._faults.pop(memory, None)
                self.unerased.discard(memory)
                again = None
                if memory in events:  # or else it is another home's, and is left alone
                    again = await self._follow(
                        memory, fold(events[memory]), paths[memory], settling
                    )
                del self._due[memory]
                if again:
                    self._due[memory] = again

    async def _notice_files(self) -> None:
        listing, changed = await asyncio.to_thread(self._look)
        self._unreadable = len(listing.unreadable)
        for path in (self.files.keys() - listing.files.keys()) | changed.keys():
            old = self.files.pop(path, None)
            if old and old.memory:
                self._due[old.memory] = 0
            if path in changed:
                memory = changed[path] or await self._memory_by_name(path)
                self.files[path] = _File(listing.files[path], memory, old.proposal if old else None)
                if memory:
                    self._due[memory] = 0

    def _look(self) -> tuple[Listing, dict[str, str | None]]:
        """Also the files that changed, and the memory that each one's front matter names."""
        listing = files.walk(self.root, suffixes=(*files.MARKDOWN, durable.PARTIAL_SUFFIX))
        changed = {}
        for path, stamp in list(listing.files.items()):
            try:
                if _ABANDONED.search(path):
                    del listing.files[path]
                    os.unlink(path)
                elif path not in self.files or self.files[path].stamp != stamp:
                    changed[path] = mirror_file.marked_memory(files.read_bytes(path))
            except OSError as error:
                listing.files.pop(path, None)
                listing.unreadable[path] = str(error.strerror)
        return listing, changed

    async def _memory_by_name(self, path: str) -> str | None:
        prefix = mirror_file.named_memory(path)
        return await memory_ids.starting_with(self._service.log, prefix) if prefix else None

    async def _notice_events(self) -> None:
        log = self._service.log
        while self._position < (through := min(log.position, self._position + _POSITIONS_A_READ)):
            for memory in await memory_ids.changed_on_purpose(log, self._position, through):
                # An event with no memory may have renamed any project.
                memories = [memory] if memory else [file.memory for file in self.files.values()]
                self._due |= dict.fromkeys(filter(None, memories), 0)
            self._position = through

    async def _follow(
        self, memory: str, lineage: Lineage, paths: list[str], settling: bool
    ) -> float | None:
        """Take in a memory's edited files, then write them. Returns when to look again."""
        wanted, again = self._wanted(lineage)
        kept: set[str] = set()
        try:
            contents = await asyncio.to_thread(lambda: {p: files.read_bytes(p) for p in paths})
            for path, content in contents.items():
                if lineage.purged or content == wanted.get(path):
                    continue
                held_until = await self._take_edit(memory, path, content)
                if held_until is None:
                    continue
                wanted, again = self._wanted(await self._service.log.lineage(memory))
                if memory in self._faults or (held_until > time.time() and not settling):
                    kept.add(path)
            await asyncio.to_thread(self._write, memory, contents, wanted, kept)
        except FileNotFoundError:  # it was moved meanwhile
            return time.time()
        except OSError as error:
            self._faults[memory] = f"its file cannot be written: {error.strerror}"
            if paths and not wanted:
                self.unerased.add(memory)
            return time.time() + _TYPING_SECONDS
        return time.time() + 1 if kept and memory not in self._faults else again

    def _wanted(self, lineage: Lineage) -> tuple[dict[str, bytes], float | None]:
        """Its files, and when the first of them expires."""
        now = clock.now()
        versions = [
            version
            for version in lineage.in_state(*mirror_file.MIRRORED_STATES)
            if version.body["kind"] in DELIBERATE_KINDS and not version.expired(now)
        ]
        found = mirror_file.files_of(lineage, versions, self._service.projects) if versions else {}
        expiries = [clock.seconds(v.body["expires"]) for v in versions if "expires" in v.body]
        paths = {os.path.join(self.root, path): content for path, content in found.items()}
        return paths, min(expiries, default=None)

    async def _take_edit(self, memory: str, path: str, content: bytes) -> float | None:
        """None if the file holds no edit. Otherwise, until when it is best left alone."""
        file, log = self.files[path], self._service.log
        try:
            if not file.proposed:
                if not (edit := await asyncio.to_thread(mirror_file.edit_in, content)):
                    return None
                lineage = await log.lineage(memory)
                file.proposal, masked = await propose(self._service, lineage, edit, file.proposal)
                if masked:
                    raise Refused(f"its proposal lacks what the policy masks ({', '.join(masked)})")
                file.proposed = True
        except Refused as refusal:
            self._faults[memory] = f"its edited file is left as it is, because {refusal}"
            return 0
        proposal = (await log.lineage(memory)).versions.get(file.proposal or "")
        waiting = proposal and proposal.state == PROPOSED
        return min(file.stamp.changed / 1e9, time.time()) + _TYPING_SECONDS if waiting else 0

    def _write(
        self, memory: str, contents: dict[str, bytes], wanted: dict[str, bytes], kept: set[str]
    ) -> None:
        """A file that changed since it was read is left for the next pass."""
        for path, content in wanted.items():
            if path in kept or content == contents.get(path):
                continue
            if self._as_last_seen(path, memory):
                durable.write_file(path, content)
                self.files[path] = _File(Stamp.of(os.stat(path)), memory)
        for path in contents.keys() - wanted.keys() - kept:
            if self._as_last_seen(path, memory):
                os.unlink(path)
                del self.files[path]
                durable.sync_folder(os.path.dirname(path))
                if os.path.dirname(path) != self.root:
                    with suppress(OSError):  # it has other files
                        os.rmdir(os.path.dirname(path))

    def _as_last_seen(self, path: str, memory: str) -> bool:
        file = self.files.get(path)
        if not os.path.isdir(self.root):
            raise FileNotFoundError(self.root)
        if file is None:
            folder = os.path.dirname(path)
            if os.path.realpath(folder) != folder:  # the walk would not see edits, nor purge
                raise OSError(0, "its folder is a link")
            return not os.path.lexists(path)
        return file.memory == memory and file.stamp == Stamp.of(os.stat(path))
