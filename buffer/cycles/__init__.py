"""Cycle context: what the steps of one loop hand to each other. No daemon, and never searched.

`cycle` is an id, the start of one, or the name of a cycle. Paths are made from ids alone.
"""

from __future__ import annotations

import os
import time

from buffer import caller, clock, durable, locks
from buffer.cycles import cycle_file, cycle_folder
from buffer.cycles.cycle_checks import check_value, refuse_redacted, spelled, storable_label
from buffer.cycles.cycle_file import CycleFile, Line
from buffer.cycles.cycle_folder import ENDED, EXPIRED, LIVE
from buffer.cycles.cycle_folder import Summary as Summary
from buffer.errors import NotFound, Refused
from buffer.typed import TypedDict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from buffer.home import Home

CYCLE_VARIABLE = "ENGRAM_CYCLE"
STEP_VARIABLE = "ENGRAM_STEP"
DEFAULT_TTL = "2h"
_SHORTEST_ID = 4


class Entry(TypedDict):
    key: str
    step: str
    at: str
    value: Any
    replaced: bool


class Contents(Summary):
    entries: list[Entry]


class UnknownCycle(NotFound):
    pass


class CycleExpired(NotFound):
    pass


class CycleEnded(NotFound):
    pass


class MissingKey(NotFound):
    pass


def start(home: Home, name: str, ttl: str = DEFAULT_TTL) -> str:
    """The new cycle's id."""
    return _create(home, cycle_folder.new_id(), name, ttl)


class Running:
    """A new cycle that cannot expire while this process lives, and ends with the `with` block."""

    def __init__(self, home: Home, name: str, ttl: str = DEFAULT_TTL) -> None:
        self._home, self._name, self._ttl = home, name, ttl
        self._id = cycle_folder.new_id()

    def __enter__(self) -> str:
        # The kernel drops the lock with its holder, so a killed loop falls back on its ttl.
        self._lock = locks.Held(cycle_folder.run_lock(self._home, self._id))
        try:
            return _create(self._home, self._id, self._name, self._ttl)
        except BaseException:
            self._release()
            raise

    def __exit__(self, *_: object) -> None:
        try:
            end(self._home, self._id)
        except (CycleEnded, UnknownCycle):  # a step ended it
            pass
        finally:
            self._release()

    def _release(self) -> None:
        durable.remove(cycle_folder.run_lock(self._home, self._id))
        self._lock.release()


def put(home: Home, cycle: str, key: str, value: object, step: str | None = None) -> None:
    """`value` is text or plain JSON. It is on disk when this returns."""
    step = step or os.environ.get(STEP_VARIABLE) or caller.calling_agent() or caller.UNKNOWN
    key, step = storable_label(key, "key"), storable_label(step, "step")
    check_value(key, value)
    with _open(home, cycle, writing=True) as file:
        _require_live(home, file)
        refuse_redacted(home, key=key, step=step, value=value)  # here, or an eraser could miss it
        file.append({"key": key, "step": step, "at": time.time(), "value": value})


def get(home: Home, cycle: str, key: str) -> Any:
    """The newest value of `key`."""
    key = spelled(key, "key")
    with _open(home, cycle) as file:
        summary = _require_live(home, file)
        entry = file.newest(key)
    if entry is None:
        raise MissingKey(f"{_title(summary)} has no key {key!r}")
    if "value" not in entry:
        raise MissingKey(f"the value of {key!r} in {_title(summary)} was purged")
    return entry["value"]


def show(home: Home, cycle: str, *, archived: bool = False) -> Contents:
    """A cycle's summary, and every write as `entries`, newest first."""
    with _open(home, cycle) as file:
        summary = cycle_folder.summary_of(home, file)
        if not (archived and summary["state"] == ENDED):
            _require_live(home, file)
        lines = [line for line in reversed(file.lines()) if "key" in line]
    newest = {line["key"]: line for line in reversed(lines)}
    listed = [
        Entry(
            key=line["key"],
            step=line["step"],
            at=clock.stamp(line["at"]),
            value=line["value"],
            replaced=newest[line["key"]] is not line,
        )
        for line in lines
        if "value" in line
    ]
    return {**summary, "entries": listed}


def entries(home: Home, cycle: str) -> list[Entry]:
    """Each key's newest value, newest first. Raises `NotFound` unless live."""
    return [entry for entry in show(home, cycle)["entries"] if not entry["replaced"]]


def live(home: Home) -> list[Summary]:
    """The last written to first."""
    unarchived = cycle_folder.files(cycle_folder.live_folder(home))
    return [each for each in cycle_folder.summaries(home, unarchived) if each["state"] == LIVE]


def every(home: Home) -> list[Summary]:
    """Live cycles, and those that ended or expired and are still kept."""
    return cycle_folder.summaries(home, cycle_folder.all_files(home))


def end(home: Home, cycle: str, before: Callable[[], object] | None = None) -> Summary:
    """Archive a live cycle. If `before` raises, it stays live."""
    with _open(home, cycle, writing=True) as file:
        summary = _require_live(home, file)
        if before:
            before()
        file.append({"ended": True, "at": time.time()})
        cycle_folder.archive(home, file)
    cycle_folder.sweep(home)
    return summary | {"state": ENDED, "running": False, "expires": None}


def _create(home: Home, cycle_id: str, name: str, ttl: str) -> str:
    header: Line = {"cycle": cycle_file.CYCLE_VERSION, "name": storable_label(name, "name")}
    header["ttl"] = clock.parse_duration(ttl)
    refuse_redacted(home, name=name)
    cycle_folder.sweep(home)
    cycle_file.write(cycle_folder.paths(home, cycle_id)[0], [header | {"at": time.time()}])
    return cycle_id


def _open(home: Home, cycle: str, *, writing: bool = False) -> CycleFile:
    for path in cycle_folder.paths(home, resolve(home, cycle)):
        try:
            return CycleFile(path, writing=writing)
        except FileNotFoundError:
            pass
    raise _unknown(cycle)


def resolve(home: Home, cycle: str) -> str:
    """The full id. A name stands for its live cycle, or else for its latest."""
    cycle = spelled(cycle, "cycle")
    is_id = len(cycle) == cycle_folder.ID_DIGITS and not cycle.strip("0123456789abcdef")
    if is_id and any(map(os.path.exists, cycle_folder.paths(home, cycle))):
        return cycle
    found = [
        each
        for each in every(home)
        if each["name"] == cycle
        or (len(cycle) >= _SHORTEST_ID and each["id"].startswith(cycle.lower()))
    ]
    candidates = [each["id"] for each in found if each["state"] == LIVE]
    if len(candidates) > 1:
        raise Refused(f"{cycle!r} could be any of these cycles: {', '.join(candidates)}")
    if not found:
        raise _unknown(cycle)
    return candidates[0] if candidates else found[0]["id"]


def _unknown(cycle: str) -> UnknownCycle:
    return UnknownCycle(f"unknown cycle {cycle!r}; `engram cycle list` shows the live ones")


def damaged(home: Home) -> list[str]:
    """Paths of the files that listings leave out because they cannot be read."""
    before = cycle_folder.all_files(home)
    readable = {each["id"] for each in every(home)}
    return [
        path for path in before if cycle_folder.id_of(path) not in readable and os.path.exists(path)
    ]


def _require_live(home: Home, file: CycleFile) -> Summary:
    summary = cycle_folder.summary_of(home, file)
    if summary["state"] == EXPIRED:
        raise CycleExpired(f"{_title(summary)} expired at {str(summary['expires'])[:19]}Z")
    if summary["state"] == ENDED:
        raise CycleEnded(f"{_title(summary)} ended at {summary['updated'][:19]}Z")
    return summary


def _title(summary: Summary) -> str:
    return f"cycle {summary['id']} ({summary['name']})"
