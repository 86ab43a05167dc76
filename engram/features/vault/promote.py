"""Promotion: memories become a note in a vault, which then stands for them."""

from __future__ import annotations

import asyncio
import os
from typing import TYPE_CHECKING

from buffer import policy
from buffer.api.filters import Filters
from buffer.api.request import Naming
from buffer.api.vault import Candidates, Promote, Promoted, SuggestPromotions
from buffer.caller import CONFIRMED
from buffer.config import Config
from buffer.errors import Forbidden, Refused
from buffer.events import new_event
from buffer.observation import utf8_size
from buffer.records import Body, Event
from engram.features.vault import files
from engram.features.vault.folders import Folders, within
from engram.features.vault.operations import vaults
from engram.recall.lasting import earned_most
from engram.recall.selection import Selection
from engram.service.registry import operation
from engram.service.target import shown, target_of
from engram.store.lineage import CURRENT, Version
from engram.store.projects import Projects
from engram.store.traces import Traces

if TYPE_CHECKING:
    from engram.service.core import Service

# A preference steers every session, and the agenda needs its tasks, which a note would not do.
_LASTING_KINDS = ("note", "decision", "fact", "procedure")


@operation(Promote)
async def promote(service: Service, request: Promote) -> Promoted:
    """The memories are hidden last, once the note is on disk and in search."""
    from engram.features.vault import note

    folder = _destination(service, request.to)
    versions = await _promotable(service, request)
    memories = [shown(version, service.projects) for version in versions]
    title = _title(request.title) if request.title else note.title_of(memories)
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


def _destination(service: Service, given: str) -> str:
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
    if any(map(files.is_skipped, folder.removeprefix(root).split("/"))) or folders.in_mirror(
        folder
    ):
        raise Refused(f"notes in {folder} are not indexed; choose another folder")
    return folder


async def _promotable(service: Service, request: Promote) -> list[Version]:
    if not (request.ids or request.last):
        raise Refused("give the ids of the memories to promote")
    versions: dict[str, Version] = {}
    for naming in [Naming(id=id_) for id_ in request.ids] or [Naming(last=True)]:
        version = (await target_of(service, naming)).version()
        if version.state != CURRENT:
            state = "promoted or forgotten already" if version.forgotten_by else version.state
            raise Refused(f"memory {version.id[:8]} is {state}")
        if version.body["source"] == "vault" and version.body["kind"] == "document":
            raise Refused(f"memory {version.id[:8]} is part of a vault's note already")
        if version.authority and request.caller.is_agent:
            raise Forbidden("an agent cannot promote a confirmed memory; ask the person to do it")
        versions[version.id] = version
    return list(versions.values())


def _title(given: str) -> str:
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


def _hiding(version: Version, request: Promote) -> Event:
    """With the version's own authority: its text is not lost, it has moved."""
    signature = request.caller.signature
    body: Body = {
        "memory": version.body["memory"],
        "targets": version.ids,
        "agent": signature["agent"],
        "trust": signature["trust"],
    }
    if version.trust == CONFIRMED:
        body["trust"] = CONFIRMED
    elif version.authority and not request.caller.person:
        body["claimed"] = True
    return new_event("forgotten", body | {"promoted": True})


@operation(SuggestPromotions)
async def suggest(service: Service, request: SuggestPromotions) -> Candidates:
    filters = Selection(Filters(project=request.project, kind=_LASTING_KINDS), service.projects)
    await service.catch_up()
    recalls = await service.tracer.use(Traces.most_recalled)
    hits = await service.indexer.read(
        lambda reader: earned_most(reader, filters, recalls, request.limit)
    )
    return {"hits": hits, "notices": filters.notices}
