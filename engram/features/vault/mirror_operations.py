"""The mirror: turning it on and off, keeping it in step, and erasing from it."""

from __future__ import annotations

from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from buffer import durable
from buffer.api.erasing import Redact
from buffer.api.review import Review
from buffer.api.status import MirrorState, Report
from buffer.api.upkeep import Drain
from buffer.api.vault import Dropped, ListVaults, StartMirror, StopMirror
from buffer.errors import EngramError, Refused
from buffer.home import Home
from buffer.phrases import plural
from engram.features.vault.folders import Folders, in_use, within
from engram.service.registry import Erasure, before, eraser, job, operation, problem, report

if TYPE_CHECKING:
    from engram.features.vault.mirror import Mirror
    from engram.service.core import Service


@cache
def _mirror(service: Service) -> Mirror:
    from engram.features.vault.mirror import Mirror

    return Mirror(service, follow)


@job("mirror", every_seconds=2)
async def follow(service: Service) -> None:
    if in_use(service.home):
        await _mirror(service).when_due()


@before(Review)
async def see_fresh_edits(service: Service) -> None:
    if in_use(service.home):
        await _mirror(service).briefly()


@before(Drain, ListVaults, Redact)
async def settle(service: Service) -> None:
    """Ahead of a redaction, so that it reaches the text of an edited file as well."""
    if in_use(service.home):
        with suppress(EngramError):  # the job's error is in status
            await service.drainer.finish()
            await _mirror(service).settle()


@eraser
async def erase(service: Service, erasure: Erasure) -> None:
    if in_use(service.home):
        await _mirror(service).erase()


@operation(StartMirror)
async def start(service: Service, request: StartMirror) -> MirrorState:
    folders = Folders(service.home)
    path = folders.checked(request.path)
    if folders.mirror_path not in ("", path):
        raise Refused(f"the mirror is in {folders.mirror_path}; turn it off first, with --off")
    for vault in folders.vaults:
        if within(vault, path):
            raise Refused(f"{path} holds the vault {vault}; choose a folder inside it or beside it")
    try:
        durable.make_folder(path)
    except OSError as error:
        raise Refused(f"{path} cannot be made: {error.strerror}") from error
    folders.mirror = folders.mirror or {"path": path, "files": 0, "missing": False, "faults": []}
    folders.save()
    await service.drainer.finish()
    await _mirror(service).settle()
    return Folders(service.home).mirror or folders.mirror


@operation(StopMirror)
async def stop(service: Service, request: StopMirror) -> Dropped:
    await settle(service)
    folders = Folders(service.home)
    if not folders.mirror:
        raise Refused("there is no mirror")
    path, folders.mirror = folders.mirror_path, None
    folders.save()
    note = "its files stay, and purge no longer reaches them"
    return {"path": path, "status": "off", "note": note}


@report
def mirror_state(home: Home) -> Report:
    if not (mirror := Folders(home).mirror):
        return {}
    problems = []
    if mirror["missing"]:
        what = f"the mirror {mirror['path']} is missing, so purge cannot reach it either"
        problems.append(problem(what, "mount its disk, or run `engram vault mirror` on it again"))
    if mirror["faults"]:
        what = f"in the mirror, {'; '.join(mirror['faults'])}"
        remedy = "the file's name ends with that id; mend it, or delete it to have it written again"
        problems.append(problem(what, remedy))
    summary = f"{plural(mirror['files'], 'file')} in {mirror['path']}"
    return {"mirror": mirror | {"summary": summary}, "problems": problems}
