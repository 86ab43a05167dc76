"""Loading the model and embedding new texts, both behind the acknowledgement of a write."""

from __future__ import annotations

import asyncio
import math
import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from buffer.api.status import EmbeddingProgress, ModelState
from buffer.config import Config
from buffer.home import Home
from engram.index.projection import Projection
from engram.index.vectors import Embedding, Unembedded, code_of
from engram.recall.model import Model, ModelSettings, unit
from engram.recall.model_choices import NO_MODEL
from engram.recall.model_files import load_model
from engram.service.indexer import Indexer
from engram.service.worker import Worker

_THREADS = min(os.cpu_count() or 1, 4)
_BATCH = 32 * _THREADS
_SECONDS_A_BATCH = 0.2  # so that a new note waits little behind a backlog of long texts
_WARM_EVERY = 2000
_WORDS_FIRST_BEYOND = 1000
# Until there is a pace to go by, as if two seconds had passed at the default model's usual one.
_PRESUMED_CHARACTERS, _PRESUMED_SECONDS = 50_000, 2

Batch = list[tuple[Unembedded, Embedding]]


class Embedder:
    def __init__(self, home: Home, indexer: Indexer) -> None:
        self._home = home
        self._indexer = indexer
        self._threads = ThreadPoolExecutor(_THREADS, "embed", _give_way)
        self._settings: ModelSettings | None = None
        self._download: tuple[int, int] | None = None
        self.loader = Worker("loading the model", self._load)
        self.worker = Worker("embedding", self._embed_waiting)
        self.waiting = 0
        self._characters, self._seconds = 0, 0.0  # embedded since nothing was waiting
        self.on_progress: Callable[[], object] = lambda: None

    @property
    def state(self) -> str:
        if self.loader.busy and not self.loader.error:
            return "downloading" if self._download else "loading"
        if self._indexer.model:
            return "ready"
        return "unavailable" if self.loader.error else "off"

    def summary(self) -> ModelState:
        name = self._settings.model if self._settings else None
        summary: ModelState = {"name": name, "state": self.state}
        if self._download:
            summary["downloaded"], summary["size"] = self._download
        return summary

    def progress(self, characters_left: int) -> EmbeddingProgress:
        pace = (self._characters + _PRESUMED_CHARACTERS) / (self._seconds + _PRESUMED_SECONDS)
        done = self._characters / (self._characters + characters_left)
        return {"done": round(done, 3), "seconds_left": math.ceil(characters_left / pace)}

    async def stop(self) -> None:
        await self.loader.stop()
        await self.worker.stop()

    async def _load(self) -> None:
        try:
            await self._load_chosen()
        finally:
            self.on_progress()

    async def _load_chosen(self) -> None:
        settings = ModelSettings.of(Config(self._home))
        if settings == self._settings and (self._indexer.model or settings.model == NO_MODEL):
            return
        self._settings, self._indexer.model = settings, None
        if settings.model == NO_MODEL:
            return
        try:
            # Not in `_threads`: a stalled download must not hold up a change of model.
            self._indexer.model = await asyncio.to_thread(load_model, settings, self._on_download)
        finally:
            self._download = None
        self.worker.request()

    def _on_download(self, done: int, size: int) -> None:
        self._download = done, size

    async def _embed_waiting(self) -> None:
        embedded = 0
        while model := self._indexer.model:
            if self._indexer.lag > _WORDS_FIRST_BEYOND:
                await asyncio.shield(self._indexer.worker.request())
            began = time.monotonic()
            batch = await self._indexer.write(partial(self._next_batch, model=model))
            self.on_progress()
            if not batch:
                self._characters, self._seconds = 0, 0.0
                break
            done = await asyncio.to_thread(self._embed, model, batch)
            await self._indexer.write(partial(_store, done=done, model=model))
            self._characters += sum(len(item.text) for item, _ in done)
            self._seconds += time.monotonic() - began
            embedded += sum(len(item.pieces) or 1 for item, _ in done)
            if embedded >= _WARM_EVERY:
                embedded = 0
                await self._indexer.read(lambda reader: reader.searcher.refresh())

    def _next_batch(self, index: Projection, model: Model) -> Batch:
        index.vectors.use_model(model.fingerprint, model.dimensions)
        self.waiting = index.vectors.count_waiting()
        return [(item, index.vectors.known(item)) for item in index.vectors.waiting(_BATCH)]

    def _embed(self, model: Model, batch: Batch) -> Batch:
        """As much of the batch as there is time for."""
        deadline = time.monotonic() + _SECONDS_A_BATCH
        wanted = {item.digest: (item, known) for item, known in batch if not known.vectors}
        first = next(iter(wanted), None)

        def made_in_time(digest: int) -> Embedding | None:
            in_time = digest == first or time.monotonic() < deadline
            return _completed(model, *wanted[digest]) if in_time else None

        made = dict(zip(wanted, self._threads.map(made_in_time, wanted), strict=True))
        return [(item, found) for item, known in batch if (found := made.get(item.digest, known))]


def _completed(model: Model, item: Unembedded, known: Embedding) -> Embedding:
    if not item.pieces:
        return Embedding(model.passages(item.text))
    codes = known.codes
    for text in item.pieces.values():
        if text not in codes:
            codes[text] = code_of(unit(np.sum(model.passages(text), axis=0)))
    return Embedding([unit(np.sum(list(codes.values()), axis=0).astype(np.float32))], codes)


def _give_way() -> None:
    if sys.platform == "linux":  # elsewhere this would slow the whole process
        os.nice(10)


def _store(index: Projection, done: Batch, model: Model) -> None:
    index.vectors.add(done, model.fingerprint)
