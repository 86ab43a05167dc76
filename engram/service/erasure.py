"""Clearing what tombstones and redactions cover from every file.

A tombstone blanks the log's own rows as it is committed. A redaction's are masked here.
"""

from __future__ import annotations

import asyncio
import os
import time
from io import BytesIO
from typing import TYPE_CHECKING

import orjson

from buffer import durable
from buffer.errors import EngramError
from buffer.home import Home
from buffer.project import is_ref
from buffer.records import Body
from buffer.redacted import publish, strings_in
from engram.index.projection import Projection
from engram.recall import held
from engram.recall.reader import Reader
from engram.service import purged_projects, redacting
from engram.service.drain import edit_leftovers
from engram.service.purging import purge_derived
from engram.service.registry import ERASERS, Erasure
from engram.store import erasures, purged_keys
from engram.store.traces import TELLING_WORD, Traces

if TYPE_CHECKING:
    from engram.service.core import Service

_MARK = "erased_through"
_RECOGNISABLE_BYTES = 24  # of a text, in a file that was cut short
_SAYING_FIELDS = ("text", "tags", "data", "key", "thread", "note")


async def erase_what_is_due(service: Service) -> None:
    """Its mark moves last, so what a crash interrupted is finished at the next start."""
    if await erasures.project_tombstones(service.log):
        await _catch_up_index(service)  # most of the way, before writes have to wait
        await purged_projects.settle(service)
    log, home, through = service.log, service.home, service.log.position
    unguarded = publish(home, log.redactions.published())  # writers did not know them all so far
    done = await log.mark(_MARK) or 0
    redact = unguarded or await erasures.has_redaction(log, done)
    of_projects = await erasures.project_tombstones(log, done)
    if not (redact or of_projects or await erasures.has_tombstone(log, done)):
        return
    await asyncio.shield(service.drainer.request())
    await _catch_up_index(service)
    purged = await erasures.purged_whole(log, done, through)
    await purge_derived(service, purged)
    redacted = await redacting.mask_log(service) if redact else set()
    async with service.writer.exclusive():
        bodies, purges = list(log.purged_bodies), log.purged_bodies.names()
        await purged_keys.publish(log)
        ids = await erasures.erased_versions(log, done)
    texts = {body["text"] for body in bodies if "text" in body}
    names = {name for body in bodies for name in body.get("project_names", ())}
    await asyncio.to_thread(_clear_spool, home, Erasure(ids, texts, names))
    await _catch_up_index(service)
    await service.indexer.write(Projection.wipe_free_space)
    await service.indexer.read(lambda reader: reader.searcher.refresh())
    await _clear_traces(service, ids, bodies, names, redact=redact)
    secrets = await asyncio.to_thread(redacting.mask_files, service) if redact else set()
    for erase in ERASERS:
        await erase(service, Erasure(ids | redacted, texts | secrets | names, names))
    if (purged or redact or names) and os.path.exists(home.daemon_log):
        os.truncate(home.daemon_log, 0)
        durable.remove(f"{home.daemon_log}.1")
    async with service.writer.exclusive():
        await log.wipe_free_space()
        log.purged_bodies.release(purges)
        await log.set_mark(_MARK, through)
    log.redactions.met -= secrets


async def _catch_up_index(service: Service) -> None:
    try:
        await service.indexer.worker.finish()
    except EngramError:  # an index that is stuck before the tombstone still holds the text
        service.indexer.rebuild("it is stuck, and holds purged text")
        await asyncio.shield(service.indexer.worker.request())


async def _clear_traces(
    service: Service, ids: set[str], bodies: list[Body], names: set[str], *, redact: bool
) -> None:
    def words_now_gone(reader: Reader) -> list[str]:
        said = strings_in(
            [value for body in bodies for name, value in body.items() if name in _SAYING_FIELDS]
            + [name for name in names if not is_ref(name) and "/" not in name]
        )
        words = {word.lower() for text in said for word in TELLING_WORD.findall(text)}
        return [word for word in words if not held.has_word(reader, word)]

    def clear(traces: Traces) -> None:
        if names:
            traces.purge_project(names, purged_projects.mentions(names), time.time())
        traces.purge(ids, gone, time.time())
        if redact:
            traces.rewrite(service.log.redactions.text, "query", "agent", "project")
        traces.wipe_free_space()

    gone = await service.indexer.read(words_now_gone)
    await service.tracer.use(clear)


def _clear_spool(home: Home, erasure: Erasure) -> None:
    """Its leftovers lose the lines that hold the text."""
    signs = [each.encode() for each in erasure.ids]
    signs += [b'"' + orjson.dumps(text)[1:][:_RECOGNISABLE_BYTES] for text in erasure.texts]
    signs += [text.encode() for text in erasure.texts if len(text) >= _RECOGNISABLE_BYTES]
    parts = ({part: name} for name in erasure.projects for part in ("name", "ref"))
    places = [orjson.dumps(part)[1:-1] for part in parts]

    def without_erased(content: bytes) -> bytes:
        kept = (line for line in BytesIO(content) if not any(sign in line for sign in signs))
        return b"".join(line for line in kept if not any(each in line.lower() for each in places))

    edit_leftovers(home, without_erased)
