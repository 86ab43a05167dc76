"""Vaults: adding, listing and removing them, and following their notes."""

from __future__ import annotations

import os
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from buffer.api.context import Context
from buffer.api.reading import Recent, Search
from buffer.api.status import Report, VaultState
from buffer.api.upkeep import Drain
from buffer.api.vault import AddVault, Dropped, Followed, ListVaults, RemoveVault
from buffer.errors import EngramError, NotFound, Refused
from buffer.home import Home
from buffer.phrases import plural
from engram.features.vault.folders import Folders, in_use, within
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
async def add(service: Service, request: AddVault) -> VaultState:
    folders = Folders(service.home)
    path = folders.checked(request.path)
    if not os.path.isdir(path):
        raise NotFound(f"{path} does not exist")
    for other in folders.vaults.keys() - {path}:
        if within(path, other) or within(other, path):
            raise Refused(f"{path} overlaps the vault {other}, so notes would be indexed twice")
    if folders.in_mirror(path):
        raise Refused(f"{path} is part of the mirror, which is never indexed")
    folders.vaults.setdefault(path, {"notes": 0, "missing": False, "faults": [], "identity": ""})
    folders.save()
    await vaults(service).now()
    return next(each for each in Folders(service.home).states() if each["path"] == path)


@operation(RemoveVault)
async def remove(service: Service, request: RemoveVault) -> Dropped:
    known = Folders(service.home).vaults
    path = request.path if request.path in known else os.path.realpath(request.path)
    if path not in known:
        raise NotFound(f"{request.path} is not a vault; see `engram vault list`")
    agent = request.caller.signature["agent"] if request.caller.is_agent else None
    return {"path": path, "status": "removed", "notes": await vaults(service).remove(path, agent)}


@operation(ListVaults)
async def list_vaults(service: Service, request: ListVaults) -> Followed:
    folders = Folders(service.home)
    return {"vaults": folders.states(), "mirror": folders.mirror}


@report
def vault_state(home: Home) -> Report:
    if not (listed := Folders(home).states()):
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
