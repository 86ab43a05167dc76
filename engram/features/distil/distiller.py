"""Working through the queue, one prompt at a time."""

from __future__ import annotations

import asyncio
import math
import time
from collections import Counter
from typing import TYPE_CHECKING, cast

from buffer import clock
from buffer.caller import EVIDENCE
from buffer.errors import Refused
from buffer.events import key_id
from buffer.observation import apply_policy, draft
from buffer.records import Event
from engram.features.distil import chat, prompt
from engram.features.distil.quality import SCHEMA, Note, checked_notes
from engram.features.distil.queue import Queue
from engram.features.distil.settings import Settings
from engram.index import captured
from engram.index.words import searchable_text
from engram.store import memory_ids
from engram.store.lineage import CURRENT, Version, fold
from scanners.keys import fingerprint

if TYPE_CHECKING:
    from engram.service.core import Service

SOURCE = "distillation"
_POSITIONS_A_READ = 2000  # searches share the reading thread


class Distiller:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._queue = Queue(service.home)
        self._queued_through = 0  # each daemon starts over, so a restored log misses nothing
        self.hurry = False  # take conversations that are still going on, too

    async def step(self, settings: Settings) -> bool:
        """Do the next job, if there is one."""
        await self._follow_the_log()
        quiet_since = math.inf if self.hurry else time.time() - settings.idle_seconds
        ids, failures = await asyncio.to_thread(self._queue.next_job, quiet_since)
        if not ids:
            return False
        exchanges = await self._current(ids)
        if gone := set(ids) - {each.id for each in exchanges}:
            await asyncio.to_thread(self._queue.withdraw, list(gone))
            return True
        texts = _fitting(exchanges, settings.prompt_characters)
        exchanges, ids = exchanges[: len(texts)], ids[: len(texts)]
        try:
            counts = await self._distil(settings, exchanges, texts, failures)
        except chat.PromptFailed as failure:
            counted = {"unfinished": int(isinstance(failure, chat.Unfinished))}
            await asyncio.to_thread(self._queue.postpone, ids, failure.tries, counted)
            raise
        if counts is not None:
            await asyncio.to_thread(self._queue.finish, ids, {"distilled": len(ids), **counts})
        return True

    async def _follow_the_log(self) -> None:
        service = self._service
        through = service.log.position
        if self._queued_through < through:
            await service.indexer.worker.finish()
        while self._queued_through < through:
            end = min(self._queued_through + _POSITIONS_A_READ, through)
            if found := await self._exchanges_touched(self._queued_through, end):
                waiting = [
                    (id_, fingerprint(project, thread or id_), at)
                    for id_, project, thread, at in found
                ]
                await asyncio.to_thread(self._queue.add, waiting)
            self._queued_through = end

    async def _exchanges_touched(self, after: int, end: int) -> list[tuple[str, str, str, float]]:
        return await self._service.indexer.read(
            lambda reader: captured.exchanges_touched(reader.db, after, end)
        )

    async def _current(self, ids: list[str]) -> list[Version]:
        """By the log, which the index may lag."""
        log, now = self._service.log, clock.now()
        memories = await memory_ids.of_events(log, ids)
        current = {
            version.id: version
            for events in (await log.events_of(memories)).values()
            for version in fold(events).in_state(CURRENT)
            if not version.expired(now)
        }
        return [current[id_] for id_ in ids if id_ in current]

    async def _distil(
        self, settings: Settings, exchanges: list[Version], texts: list[str], failures: int
    ) -> Counter[str] | None:
        """None if an exchange changed while the model worked, so that the job must start over."""
        service, ids = self._service, [each.id for each in exchanges]
        job = f"distilled:{fingerprint(*ids)}"
        if await service.log.events_of([key_id(None, f"{job}:0")]):
            return Counter()  # its notes were committed, and then the daemon died
        output = await chat.complete(settings, texts, failures)
        earlier = await self._notes_of_thread(exchanges[0].body.get("thread", ""))

        def checked() -> tuple[list[Event], Counter[str]]:
            notes, counts = checked_notes(output, texts, earlier)
            events: list[Event] = []
            for note in notes:
                sources = [exchanges[at].event for at in note.sources]
                try:
                    events.append(self._event(f"{job}:{len(events)}", note, sources, settings))
                except Refused:
                    counts[SCHEMA] += 1
            return events, counts + Counter(notes=len(events))

        events, counts = await asyncio.to_thread(checked)
        async with service.writer.exclusive() as appender:
            if [each.event for each in await self._current(ids)] != [e.event for e in exchanges]:
                return None
            if events:
                await appender.append(events)
        return counts

    async def _notes_of_thread(self, thread: str) -> list[str]:
        """Forgotten and rejected ones too, so that they are not written again."""
        await self._service.indexer.worker.finish()
        return await self._service.indexer.read(
            lambda reader: captured.texts_of_thread(reader.db, thread, SOURCE)
        )

    def _event(self, key: str, note: Note, sources: list[Event], settings: Settings) -> Event:
        bodies = [source["body"] for source in sources]
        project = bodies[0].get("project")
        fields = {
            "text": note.text,
            "key": key,
            # A deliberate memory with no project would show in every project's searches.
            "kind": prompt.KIND_OF_TYPE[note.type] if project else "document",
            "tags": [note.type],
            "thread": bodies[0].get("thread"),
            "at": bodies[-1].get("at", sources[-1]["time"]),
            "data": {
                "derived_from": [body["memory"] for body in bodies],
                "distilled_by": settings.model,
            },
        }
        home = self._service.home
        event, _ = apply_policy(
            draft(fields, home, source=SOURCE, agent="distiller", trust=EVIDENCE, global_key=True)
        )
        # It is appended as it is, so what admission would settle is settled here.
        settled = cast("Event", event)
        settled["body"]["memory"] = key_id(None, key)
        if project:
            settled["body"]["project"] = project
        if expiries := [body["expires"] for body in bodies if "expires" in body]:
            settled["body"]["expires"] = min(expiries)
        return settled


def _fitting(exchanges: list[Version], characters: int) -> list[str]:
    """The texts of as many exchanges as one prompt has room for, and at least one."""
    texts: list[str] = []
    for exchange in exchanges:
        text = prompt.shortened(searchable_text(exchange.body), characters)
        if texts and sum(map(len, texts)) + len(text) > characters:
            break
        texts.append(text)
    return texts
