"""The daemon, the log and the index. An index that differs from the log is repaired."""

from __future__ import annotations

from collections.abc import Iterator

from buffer import clock, spool
from buffer.api.upkeep import Ping, Verify
from buffer.errors import EngramError
from buffer.home import Home
from buffer.phrases import local_time
from engram import connection
from engram.cli.checks import Finding, passed
from engram.service import repair
from engram.service.registry import problem
from engram.store import incidents, sqlite


def check(home: Home) -> Iterator[Finding]:
    try:
        fault = repair.fault(home)
    except EngramError:  # such as a newer format, which keeps the daemon from starting too
        fault = None
    if fault:
        remedy = "run `engram doctor --repair`, which keeps the damaged file"
        yield problem(fault, f"{remedy}; no write in the spool is lost", failing=True)
        return
    try:
        pid = connection.ask(home, Ping(), timeout=3)["pid"]
        yield passed(f"the daemon answers (pid {pid})")
        repaired = connection.ask(home, Verify(), timeout=None)["repaired"]
    except EngramError as error:
        fault = str(error)
    status = connection.status(home)
    yield from status["problems"]
    if fault and status["health"] != "failing":
        remedy = f"stop whatever else listens on {home.socket}, then run `engram start`"
        yield problem(fault, remedy, failing=True)
    elif status["health"] != "failing":
        rebuilt = f" after a rebuild ({repaired})" if repaired else ""
        yield passed(f"the log is whole, and the index matches it{rebuilt}")
        if status["model"]["state"] != "unavailable":
            yield passed(f"the model {status['model']['name']} is {status['model']['state']}")
    for incident in incidents.read(home):
        if not incident.remedy:
            yield passed(f"{local_time(clock.stamp(incident.time))}: {incident.what}")
    if not sqlite.SUMMING_VFS:
        what = "this build of apsw lacks cksumvfs, so damage to the index may go unseen"
        yield problem(what, "install apsw from its wheel on PyPI")
    for path in spool.files_in(home.rejected):
        if path.endswith(spool.REASON_SUFFIX):
            with open(path, encoding="utf-8") as file:
                what = f"{path.removesuffix(spool.REASON_SUFFIX)}: {file.read().strip()}"
            yield problem(what, "its readable lines were kept; mend the rest, or delete both files")
