"""Promotion: memories become a note in a vault, which then stands for them."""

from __future__ import annotations

import asyncio
import os
import time
from typing import TYPE_CHECKING

from buffer import clock, policy
from buffer.api.filters import Filters
from buffer.api.request import Naming, Request
from buffer.api.vault import Promote, SuggestPromotions
from buffer.caller import CONFIRMED
from buffer.config import Config
from buffer.errors import Forbidden, Refused
from buffer.events import new_event
from buffer.observation import utf8_size
from buffer.wire import Json
from engram.features.vault import files
from engram.features.vault.folders import Folders, within
from engram.features.vault.operations import vaults
from engram.index.schema import NEVER
from engram.recall import params as read
from engram.recall.reader import Reader
from engram.recall.selection import Selection
from engram.service.registry import operation
from engram.service.target import shown, target_of
from engram.store import sqlite
from engram.store.lineage import CURRENT, Version
from engram.store.projects import Projects
from engram.store.traces import Traces

if TYPE_CHECKING:
    from engram.service.core import Service

# A preference steers every session, and the agenda needs its tasks, which a note would not do.
_LASTING_KINDS = ("note", "decision", "fact", "procedure")
_OFTEN = 3
_SETTLED_DAYS = 30


@operation(Promote)
async def promote(service: Service, request: Promote) -> Json:
    """The memories are hidden last, once the note is on disk and in search."""
    from engram.features.vault import note

    folder = _destination(service, read.text(request.params, "to"))
    versions = await _promotable(service, request)
    memories = [shown(version, service.projects) for version in versions]
    title = _title(read.text(request.params, "title")) or note.title_of(memories)
    content = note.note_of_memories(memories, _shared_project(versions, service.projects))
    if len(content) > files.MAX_NOTE_BYTES:
        raise Refused("these memories are too long for one note")
    denied = Config(service.home).denied_globs()
    if reason := policy.denied(os.path.join(folder, f"{title}.md"), denied):
        raise Refused(f"the note would be at a denied path: {reason}")
    try:
        path = await asyncio.to_thread(note.write_new, folder, title, content)
    except OSError as error:
        raise Refused(f"the note cannot be written in {folder}: {error.strerror}") from error
    await vaults(service).now()
    if not await vaults(service).holds(path):
        raise Refused(f"{path} was written but not indexed, so the memories stay as they were")
    async with service.writer.exclusive() as appender:
        await appender.append([_hiding(version, request) for version in versions])
    return {"status": "promoted", "path": path, "ids": [version.id for version in versions]}


def _destination(service: Service, given: str | None) -> str:
    folders = Folders(service.home)
    if not folders.vaults:
        raise Refused("there is no vault to write to; name one with `engram vault add DIR`")
    if not given and len(folders.vaults) > 1:
        raise Refused(f"choose a vault with --to: {', '.join(folders.vaults)}")
    folder = folders.checked(given) if given else next(iter(folders.vaults))
    root = next((root for root in folders.vaults if within(folder, root)), None)
    if root is None:
        raise Refused(f"{folder} is not in a vault; see `engram vault list`")
    if not os.path.isdir(root) or folders.vaults[root]["missing"]:
        raise Refused(f"the vault {root} is missing")
    if any(map(files.is_skipped, folder.removeprefix(root).split("/"))) or (
        folders.mirror and within(folder, folders.mirror["path"])
    ):
        raise Refused(f"notes in {folder} are not indexed; choose another folder")
    return folder


async def _promotable(service: Service, request: Request[object]) -> list[Version]:
    named: list[Json] = [{"id": id_} for id_ in read.texts(request.params, "ids")]
    if not named and not read.flag(request.params, "last"):
        raise Refused("give the ids of the memories to promote")
    versions: dict[str, Version] = {}
    for params in named or [{"last": True}]:
        version = (await target_of(service, Naming(**params))).version()
        if version.state != CURRENT:
            state = "promoted or forgotten already" if version.forgotten_by else version.state
            raise Refused(f"memory {version.id[:8]} is {state}")
        if version.body["source"] == "vault" and version.body["kind"] == "document":
            raise Refused(f"memory {version.id[:8]} is part of a vault's note already")
        if version.authority and request.caller.is_agent:
            raise Forbidden("an agent cannot promote a confirmed memory; ask the person to do it")
        versions[version.id] = version
    return list(versions.values())


def _title(given: str | None) -> str | None:
    if not given:
        return None
    utf8_size(given, "the title")
    if policy.mask(given)[1]:
        raise Refused("the title holds a secret or a private span")
    if not (title := files.safe_name(given.removesuffix(".md"), most_words=len(given))):
        raise Refused("the title needs a letter or a digit")
    return title


def _shared_project(versions: list[Version], projects: Projects) -> str | None:
    """Its name, or its ref where the name would be ambiguous."""
    refs = {ref and projects.of(ref).ref for ref in (v.body.get("project") for v in versions)}
    if len(refs) > 1 or not (ref := refs.pop()):
        return None
    name = projects.of(ref).name
    namesakes = sum(each.name.casefold() == name.casefold() for each in projects.all())
    return name if namesakes == 1 else str(ref).removesuffix("/.git")


def _hiding(version: Version, request: Request[object]) -> Json:
    """With the version's own authority: its text is not lost, it has moved."""
    body = {"memory": version.body["memory"], "targets": version.ids, **request.caller.signature}
    if version.trust == CONFIRMED:
        body["trust"] = CONFIRMED
    elif version.authority and not request.caller.person:
        body["claimed"] = True
    return new_event("forgotten", body | {"promoted": True})


@operation(SuggestPromotions)
async def suggest(service: Service, request: SuggestPromotions) -> Json:
    """What is often recalled, was found useful, or is a person's ruling that has stood a while."""
    limit = read.limit(request.params)
    filters = Selection(Filters(project=request.project, kind=_LASTING_KINDS), service.projects)
    await service.catch_up()
    recalls = await service.tracer.use(Traces.most_recalled)
    hits = await service.indexer.read(lambda reader: _earned(reader, filters, recalls, limit))
    return {"hits": hits, "notices": filters.notices}


def _earned(reader: Reader, filters: Selection, recalls: dict[str, int], limit: int) -> list[Json]:
    settled_by = time.time() - _SETTLED_DAYS * clock.parse_duration("1d")
    earned: dict[int, tuple[tuple[float, ...], list[str]]] = {}
    for where, bindings in filters.sql():
        found = sqlite.rows(
            reader.db,
            "SELECT seq, id, trust = ?, kind IN ('decision', 'procedure') AND at <= ?, feedback "
            f"FROM versions JOIN documents USING (seq) WHERE {where} "
            f"AND feedback >= 0 AND expires = {NEVER}",
            *(CONFIRMED, settled_by, *bindings),
        )
        for seq, id_, confirmed, settled, feedback in found:
            count = recalls.get(id_, 0)
            merits = {
                f"recalled {count} times": count >= _OFTEN,
                "marked useful": feedback > 0,
                f"confirmed, and over {_SETTLED_DAYS} days old": confirmed and settled,
            }
            if reasons := [reason for reason, holds in merits.items() if holds]:
                earned[seq] = (len(reasons), confirmed, count, seq), reasons
    best = sorted(earned, key=lambda seq: earned[seq][0], reverse=True)[:limit]
    return [memory | {"reasons": earned[seq][1]} for seq, memory in reader.memories(best).items()]
