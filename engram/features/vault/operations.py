"""Vaults: adding, listing and removing them, and following their notes."""

from __future__ import annotations

import os
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from buffer.api.context import Context
from buffer.api.reading import Recent, Search
from buffer.api.upkeep import Drain
from buffer.api.vault import AddVault, ListVaults, RemoveVault
from buffer.errors import EngramError, NotFound, Refused
from buffer.home import Home
from buffer.phrases import plural
from buffer.wire import Json
from engram.features.vault.folders import Folders, in_use, within
from engram.recall import params as read
from engram.service.registry import before, job, operation, problem, report

if TYPE_CHECKING:
    from engram.features.vault.indexing import Vaults
    from engram.service.core import Service

_NOTES_CHECKED_BY_A_READ = 300  # more would cost a search as much as the search itself


@cache
def vaults(service: Service) -> Vaults:
    from engram.features.vault.indexing import Vaults

    return Vaults(service, follow_notes)


@job("vault", every_seconds=2)
async def follow_notes(service: Service) -> None:
    if in_use(service.home):
        await vaults(service).when_due()


@before(Search, Recent, Context)
async def see_fresh_edits(service: Service) -> None:
    if in_use(service.home) and vaults(service).size <= _NOTES_CHECKED_BY_A_READ:
        await vaults(service).briefly()


@before(Drain, ListVaults)
async def see_every_edit(service: Service) -> None:
    if in_use(service.home):
        with suppress(EngramError):  # the job's error is in status
            await vaults(service).now()


@operation(AddVault)
async def add(service: Service, request: AddVault) -> Json:
    folders = Folders(service.home)
    path = folders.checked(read.required_text(request.params, "path"))
    if not os.path.isdir(path):
        raise NotFound(f"{path} does not exist")
    for other in folders.vaults.keys() - {path}:
        if within(path, other) or within(other, path):
            raise Refused(f"{path} overlaps the vault {other}, so notes would be indexed twice")
    if folders.mirror and within(path, folders.mirror["path"]):
        raise Refused(f"{path} is part of the mirror, which is never indexed")
    folders.vaults.setdefault(path, {"notes": 0, "missing": False, "faults": [], "identity": ""})
    folders.save()
    await vaults(service).now()
    return next(each for each in _listed(Folders(service.home)) if each["path"] == path)


@operation(RemoveVault)
async def remove(service: Service, request: RemoveVault) -> Json:
    path = _known_vault(Folders(service.home), read.required_text(request.params, "path"))
    agent = request.caller.signature["agent"] if request.caller.is_agent else None
    return {"path": path, "status": "removed", "notes": await vaults(service).remove(path, agent)}


@operation(ListVaults)
async def list_vaults(service: Service, request: ListVaults) -> Json:
    folders = Folders(service.home)
    return {"vaults": _listed(folders), "mirror": folders.mirror or None}


def _known_vault(folders: Folders, given: str) -> str:
    for path in (given, os.path.realpath(given)):
        if path in folders.vaults:
            return path
    raise NotFound(f"{given} is not a vault; see `engram vault list`")


def _listed(folders: Folders) -> list[Json]:
    return [
        {"path": path} | {name: vault[name] for name in ("notes", "missing", "faults")}
        for path, vault in folders.vaults.items()
    ]


@report
def vault_state(home: Home) -> Json:
    if not (listed := _listed(Folders(home))):
        return {}
    problems = []
    for vault in listed:
        if vault["missing"]:
            what = f"the vault {vault['path']} is missing; its notes stay searchable"
            problems.append(problem(what, "mount its disk, or run `engram vault remove` on it"))
        if vault["faults"]:
            what = f"notes cannot be read whole: {'; '.join(vault['faults'])}"
            problems.append(problem(what, "mend them, or list them under `deny` in [policy]"))
    notes = sum(vault["notes"] for vault in listed)
    summary = f"{plural(notes, 'note')} in {', '.join(vault['path'] for vault in listed)}"
    return {"vault": {"summary": summary, "notes": notes, "vaults": listed}, "problems": problems}
