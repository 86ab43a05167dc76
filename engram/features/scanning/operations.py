"""The daemon's side of scans: their schedule, their status, and what they ask of the store."""

from __future__ import annotations

import asyncio
import os
import sys
import time
from typing import TYPE_CHECKING

from buffer import clock
from buffer.api.scanning import ScanDrafts, ScanFolders, ScanHas
from buffer.api.writing import SaveDrafts
from buffer.errors import EngramError
from buffer.home import Home
from buffer.wire import Json
from engram.service.registry import job, operation, problem, report
from engram.store import sqlite
from scanners import schedule

if TYPE_CHECKING:
    from engram.service.core import Service

_TICK_SECONDS = 15
_LOADED = time.time()


@job("scanning", every_seconds=_TICK_SECONDS)
async def scan_when_due(service: Service) -> None:
    """In a process of its own, so that searches do not wait for it and its memory is given back."""
    home = service.home
    if not (sources := schedule.read(home)):
        return
    last = schedule.reports(home)
    oldest = min(clock.seconds(last[name]["at"]) if name in last else 0 for name in sources)
    if oldest > _LOADED and 0 <= time.time() - oldest < schedule.interval(home):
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
def scans(home: Home) -> Json:
    scheduled, last = schedule.read(home), schedule.reports(home)
    if not (scheduled or last):
        return {}
    sources = [each | {"scheduled": name in scheduled} for name, each in last.items()]
    on = [each for each in sources if each["scheduled"]]
    present = (
        ", ".join(str(each["source"]) for each in on if each["files"]) or "no history found yet"
    )
    summary = f"on ({present})" if scheduled else "off"
    problems = [found for each in on for found in _problems(each)]
    return {"scans": {"summary": summary, "sources": sources}, "problems": problems}


def _problems(scan: Json) -> list[Json]:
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
async def scan_drafts(service: Service, request: ScanDrafts) -> Json:
    """A search waits for the index, so a scan may not run ahead of it."""
    await asyncio.shield(service.indexer.worker.request())
    return await service.handle(SaveDrafts(drafts=request.drafts))


@operation(ScanHas)
async def scan_has(service: Service, request: ScanHas) -> Json:
    found = await service.log.value(
        "SELECT 1 FROM events WHERE id = ?", str(request.params.get("id"))
    )
    return {"has": bool(found)}


@operation(ScanFolders)
async def scan_folders(service: Service, request: ScanFolders) -> Json:
    """Where projects lie: by their refs, and by where the shell hook last saw each."""
    await service.catch_up()
    latest = await service.indexer.read(
        lambda reader: sqlite.rows(
            reader.db,
            "SELECT document ->> '$.data.cwd' FROM documents WHERE seq IN "
            "(SELECT max(seq) FROM versions WHERE kind = 'command' GROUP BY project)",
        )
    )
    refs = [ref for project in service.projects.all() for ref in project.refs]
    folders = [os.path.dirname(ref.split(":", 2)[-1]) for ref in refs if ref.startswith("dir:")]
    folders += [cwd for (cwd,) in latest if isinstance(cwd, str)]
    return {
        "folders": [each for each in folders if os.path.isabs(each)],
        "remotes": [ref for ref in refs if ref.startswith("git:")],
    }
