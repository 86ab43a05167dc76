"""Keeping the rolling copies of the log fresh, and free of purged text."""

from __future__ import annotations

import asyncio
import os
from typing import TYPE_CHECKING

from buffer.api.request import Nothing
from buffer.api.status import Report
from buffer.api.upkeep import Copies, CopyLog, VerifyCopies
from buffer.home import Home
from engram.service import displacement, repair, scrubbing
from engram.service.registry import Erasure, eraser, job, operation, problem, report
from engram.store import checksums, copies, erasures, log_format, rewrites

if TYPE_CHECKING:
    from engram.service.core import Service

# Text that is being copied as a purge commits is cleaned once the copying ends.
_turn = asyncio.Lock()


@job("copies", every_seconds=60)
async def keep_copies(service: Service) -> None:
    if service.log_checker.busy:
        await asyncio.shield(service.log_checker.request())
    if service.log.damage or service.log.displaced:  # the copies are now the best there is
        return
    try:
        async with _turn:
            await _refresh(service, await asyncio.to_thread(copies.strays, service.home))
    except checksums.Mismatch:
        await service.log_checker.finish()
        raise


@job("checking the copies", every_seconds=3600)
async def check_copies(service: Service) -> None:
    if scrubbing.is_quick(copies.paths(service.home)) or scrubbing.is_due(service.home, "copies"):
        await _replace_damaged(service)


@operation(VerifyCopies)
async def verify_copies(service: Service, request: VerifyCopies) -> Nothing:
    await _replace_damaged(service)
    return {}


@operation(CopyLog)
async def copy_now(service: Service, request: CopyLog) -> Copies:
    await service.jobs[keep_copies].finish()
    return {"copies": copies.paths(service.home)}


@eraser
async def clean_copies(service: Service, erasure: Erasure) -> None:
    await _mask_origins(service)  # first, because the copies take theirs from the log
    async with _turn:
        await asyncio.to_thread(copies.clean, service.home)
        await asyncio.to_thread(repair.drop_what_holds_erased_text, service.home)
    service.jobs[keep_copies].request()  # a log that is rolled back gets its tombstones from there


@report
def lost_log(home: Home) -> Report:
    if not os.path.exists(home.log):  # one that is there is checked by whoever opens it
        try:
            log_format.exists(home.log)
        except log_format.Lost as error:
            return {"problems": [problem(str(error), "writes wait in the spool", failing=True)]}
    return {}


async def _replace_damaged(service: Service) -> None:
    """A damaged copy goes once a new one has been made from a log that is sound."""
    async with _turn:
        damaged = await asyncio.to_thread(copies.damaged, service.home)
    if damaged:
        await service.log_checker.finish()
    async with _turn:
        damaged = {path: damage for path, damage in damaged.items() if os.path.exists(path)}
        if damaged and not (service.log.damage or service.log.displaced):
            await _refresh(service, list(damaged))
            for path, damage in damaged.items():
                copies.drop(service.home, path, damage)


async def _refresh(service: Service, strays: list[str]) -> None:
    for stray in strays:
        await displacement.take_from_copy(stray, service.log, service.writer)
        service.eraser.request()
    await asyncio.to_thread(copies.refresh, service.home, afresh=bool(strays))


async def _mask_origins(service: Service) -> None:
    log = service.log
    if not log.redactions:
        return
    async with service.writer.exclusive():
        refs = await erasures.origins(log)
        for names in await asyncio.to_thread(rewrites.renamed_origins, log.redactions, refs):
            await erasures.rename_origin(log, *names)
