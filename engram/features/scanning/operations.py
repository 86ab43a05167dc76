"""The daemon's side of scans: their schedule, their status, and what they ask of the store."""

from __future__ import annotations

import asyncio
import os
import sys
import time
from typing import TYPE_CHECKING

from buffer import clock
from buffer.api.scanning import Has, ScanDrafts, ScanFolders, ScanHas, Whereabouts
from buffer.api.status import Report, ScanReport
from buffer.api.upkeep import Status
from buffer.api.writing import Results, SaveDrafts
from buffer.errors import EngramError
from buffer.home import Home
from buffer.phrases import plural
from buffer.records import Problem
from engram.index import captured
from engram.service.registry import before, job, operation, problem, report
from engram.store import memory_ids
from scanners import schedule

if TYPE_CHECKING:
    from engram.service.core import Service

_TICK_SECONDS = 15
_LOADED = time.time()
_looked_at = asyncio.Event()


@before(Status)
async def note_interest(service: Service) -> None:
    """Whoever looks at a failed scan may be mending it, so it is tried again at the next tick."""
    _looked_at.set()


@job("scanning", every_seconds=_TICK_SECONDS)
async def scan_when_due(service: Service) -> None:
    """In a process of its own, so that searches do not wait for it and its memory is given back."""
    home = service.home
    if not (sources := schedule.read(home)):
        return
    last = schedule.reports(home)
    oldest = min(clock.seconds(last[name]["at"]) if name in last else 0 for name in sources)
    watched = _looked_at.is_set() and any(_problems(last[name]) for name in sources.keys() & last)
    _looked_at.clear()
    if not watched and oldest > _LOADED and 0 <= time.time() - oldest < schedule.interval(home):
        return
    child = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "scanners", home.root),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.DEVNULL,
        stderr=asyncio.subprocess.PIPE,
    )
    try:
        said = await child.stderr.read() if child.stderr else b""
        if code := await child.wait():
            cause = said.decode(errors="replace").strip().rpartition("\n")[2]
            raise EngramError(cause or f"it ended with status {code}")
    finally:
        if child.returncode is None:
            child.kill()


@report
def scans(home: Home) -> Report:
    scheduled, last = schedule.read(home), schedule.reports(home)
    if not (scheduled or last):
        return {}
    sources = [each | {"scheduled": name in scheduled} for name, each in last.items()]
    on = [each for each in sources if each["scheduled"]]
    present = ", ".join(each["source"] for each in on if each["files"]) or "no history found yet"
    summary = f"on ({present})" if scheduled else "off"
    for each in on:
        if count := each.get("not_understood"):
            first = each.get("not_understood_in", [])[0]
            summary += f"; {plural(count, 'file')} of {each['source']} not understood, as {first}"
    problems = [found for each in on for found in _problems(each)]
    return {"scans": {"summary": summary, "sources": sources}, "problems": problems}


def _problems(scan: ScanReport) -> list[Problem]:
    name, found = scan["source"], []
    stop = f"or stop scanning it with `engram scan --off {name}`"
    if scan["format_changed"]:
        what = f"nothing new from {name} can be parsed: its format may have changed"
        found.append(problem(what, f"upgrade Engram, {stop}"))
    if scan["errors"]:
        what = f"scanning {name} failed at {scan['errors'][0]}"
        found.append(problem(what, f"mend that, {stop}"))
    return found


@operation(ScanDrafts)
async def scan_drafts(service: Service, request: ScanDrafts) -> Results:
    """A search waits for the index, so a scan may not run ahead of it."""
    await asyncio.shield(service.indexer.worker.request())
    return await service.handle(SaveDrafts(drafts=request.drafts))


@operation(ScanHas)
async def scan_has(service: Service, request: ScanHas) -> Has:
    return {"has": bool(await memory_ids.of_events(service.log, [request.id]))}


@operation(ScanFolders)
async def scan_folders(service: Service, request: ScanFolders) -> Whereabouts:
    await service.catch_up()
    refs = [ref for project in service.projects.all() for ref in project.refs]
    folders = [os.path.dirname(ref.split(":", 2)[-1]) for ref in refs if ref.startswith("dir:")]
    folders += await service.indexer.read(lambda reader: captured.latest_folders(reader.db))
    return {
        "folders": [each for each in folders if os.path.isabs(each)],
        "remotes": [ref for ref in refs if ref.startswith("git:")],
    }
