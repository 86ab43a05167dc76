"""The folder of cycles: where each one's file is, what state it is in, and tidying up."""

from __future__ import annotations

import os
import time

from buffer import clock, durable, locks, wire
from buffer.cycles import cycle_file
from buffer.cycles.cycle_file import CycleFile, Line
from buffer.errors import Refused
from buffer.typed import TypedDict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from buffer.home import Home

ARCHIVE_SECONDS = 7 * 86_400
LIVE, ENDED, EXPIRED = "live", "ended", "expired"
ID_DIGITS = 12
_SUFFIX = ".jsonl"
_PURGED = "[purged]"


class Summary(TypedDict):
    id: str
    name: str
    state: str
    running: bool
    started: str
    updated: str
    expires: str | None


def sweep(home: Home, proved: float = float("inf")) -> None:
    """Archive what has expired, and delete what ended or expired more than 7 days ago.

    `proved` is how late it is known to be, where the clock is in doubt.
    """
    for file in _each_locked(all_files(home), writing=True):
        try:
            state, since = _state(home, file)
        except Refused:  # damaged, or a newer format: not ours to delete
            continue
        if state == LIVE or since > proved:
            continue
        if since + ARCHIVE_SECONDS < min(time.time(), proved):
            durable.remove(run_lock(home, id_of(file.path)))
            durable.remove(file.path)
        elif os.path.dirname(file.path) == live_folder(home):
            archive(home, file)


def erase(home: Home, holds_purged: Callable[[str], bool]) -> None:
    """Blank every name, key, step and value that holds purged text."""

    def holds(value: object) -> bool:
        if isinstance(value, dict):
            return holds([*value, *value.values()])
        if isinstance(value, list):
            return any(map(holds, value))
        return holds_purged(value if isinstance(value, str) else wire.dumps(value))

    def blanked(line: Line) -> Line:
        kept = line.copy()
        for name in ("name", "key", "step"):
            if holds(line.get(name, "")):
                kept[name] = _PURGED
        if "value" in line and holds(line["value"]):
            del kept["value"]
        return kept

    for file in _each_locked(all_files(home), writing=True):
        try:
            lines = file.lines()
        except Refused:  # it cannot be served, and may hold the text
            durable.remove(file.path)
            continue
        if (clean := [blanked(line) for line in lines]) != lines:
            cycle_file.write(file.path, clean)


def summaries(home: Home, paths: list[str]) -> list[Summary]:
    found = []
    for file in _each_locked(paths):
        try:
            found.append(summary_of(home, file))
        except Refused:  # one damaged file must not stop other loops; `damaged` names it
            pass
    return sorted(found, key=lambda summary: summary["updated"], reverse=True)


def summary_of(home: Home, file: CycleFile) -> Summary:
    header, cycle_id = file.header(), id_of(file.path)
    state, until = _state(home, file)
    running = state == LIVE and _is_running(home, cycle_id)
    return {
        "id": cycle_id,
        "name": header["name"],
        "state": state,
        "running": running,
        "started": clock.stamp(header["at"]),
        "updated": clock.stamp(file.last()["at"]),
        "expires": None if running or state == ENDED else clock.stamp(until),
    }


def _state(home: Home, file: CycleFile) -> tuple[str, float]:
    """The state, with the moment at which the cycle stopped being live, or is due to."""
    ttl, last = file.header()["ttl"], file.last()
    if "ended" in last:
        return ENDED, last["at"]
    expires = last["at"] + ttl
    archived = os.path.dirname(file.path) != live_folder(home)
    alive = time.time() < expires or _is_running(home, id_of(file.path))
    return LIVE if alive and not archived else EXPIRED, expires


def _is_running(home: Home, cycle_id: str) -> bool:
    return locks.holder(run_lock(home, cycle_id)) is not None


def archive(home: Home, file: CycleFile) -> None:
    archived = paths(home, id_of(file.path))[1]
    durable.make_folder(os.path.dirname(archived))
    os.replace(file.path, archived)


def _each_locked(paths: list[str], *, writing: bool = False) -> Iterator[CycleFile]:
    for path in paths:
        try:
            file = CycleFile(path, writing=writing)
        except (FileNotFoundError, Refused):  # archived just now, or empty
            continue
        with file:
            yield file


def new_id() -> str:
    return os.urandom(ID_DIGITS // 2).hex()


def id_of(path: str) -> str:
    return os.path.basename(path).removesuffix(_SUFFIX)


def live_folder(home: Home) -> str:
    return home.path("cycles")


def paths(home: Home, cycle_id: str) -> tuple[str, str]:
    """Where it is while live, and once archived."""
    name = cycle_id + _SUFFIX
    return home.path("cycles", name), home.path("cycles", "archive", name)


def run_lock(home: Home, cycle_id: str) -> str:
    return home.path("cycles", f"{cycle_id}.running")


def all_files(home: Home) -> list[str]:
    return files(live_folder(home)) + files(home.path("cycles", "archive"))


def files(folder: str) -> list[str]:
    from buffer.spool import files_in

    return [path for path in files_in(folder) if path.endswith(_SUFFIX)]
