"""A home's status, with or without its daemon."""

from __future__ import annotations

import os
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import apsw

from buffer import launch, policy, spool
from buffer.api.status import HomeStatus, Report, SpoolState
from buffer.config import Config
from buffer.errors import EngramError
from buffer.home import Home
from buffer.phrases import plural
from buffer.records import Problem
from engram.recall import held
from engram.recall.reader import Reader
from engram.service import registry
from engram.service.registry import problem
from engram.store import log_format, picking, sqlite

_LONG_WAIT_SECONDS = 300
_FILES_NAMED = 5
_NETWORK_FILESYSTEMS = ("nfs", "cifs", "smb", "9p", "drvfs", "fuse.sshfs", "afs", "ceph")
MOUNTS = "/proc/self/mounts"


class Counts(NamedTuple):
    memories: int = 0
    unindexed: int = 0
    unembedded: int = 0


def index_counts(reader: Reader) -> Counts:
    return Counts(reader.count(), reader.unindexed(), held.count_unembedded(reader))


def status(home: Home, counts: Counts, problems: list[Problem]) -> HomeStatus:
    """As if no daemon ran. One that does adds its own part."""
    waiting = spool.summary(home)
    problems = problems + _problems_of_files(home, waiting)
    extras: Report = {}
    for read in registry.REPORTS:
        try:
            fields = read(home)
        except (EngramError, OSError) as error:
            fields = {"problems": [problem(str(error), "mend or remove that file")]}
        problems += [each for each in fields.pop("problems", ()) if each not in problems]
        extras |= fields
    problems = _each_once(problems)
    failing = any(each["severity"] == "failing" for each in problems)
    own: HomeStatus = {
        "running": False,
        "pid": None,
        "health": "failing" if failing else "degraded" if problems else "ok",
        "memories": counts.memories,
        "spool": waiting,
        "index": {
            "pending": counts.unindexed + counts.unembedded,
            "events": counts.unindexed,
            "embedding": counts.unembedded,
        },
        "home": home.root,
        "problems": problems,
    }
    return {**own, **extras}


def _each_once(problems: list[Problem]) -> list[Problem]:
    """A job that failed on a cause which is listed by itself adds nothing."""
    causes = {each["problem"] for each in problems}
    return [
        each
        for each in problems
        if each["severity"] == "failing" or each["problem"].partition(" failed: ")[2] not in causes
    ]


def status_from_files(home: Home, cause: str) -> HomeStatus:
    """For when the daemon does not answer. `cause` is why."""
    problems, counts = list[Problem](), Counts()
    if pid := launch.daemon_pid(home):
        what = f"process {pid} holds the home, but {cause}"
        problems.append(problem(what, "run `engram stop`, then `engram start`", failing=True))
    if failure := launch.start_failure(home):
        what = f"the daemon could not start: {failure}"
        problems.append(
            problem(what, "writes wait in the spool; mend that, then `engram start`", failing=True)
        )
    try:
        if os.path.exists(home.log):
            counts = _counts_from_files(home, problems)
    except (apsw.Error, EngramError, ValueError) as error:
        what = f"{home.log} cannot be read: {error}"
        problems.append(problem(what, "run `engram doctor`", failing=True))
    return status(home, counts, problems)


def _counts_from_files(home: Home, problems: list[Problem]) -> Counts:
    try:
        with closing(Reader(home)) as reader:
            return index_counts(reader)
    except (apsw.Error, EngramError, ValueError) as error:
        # The next start rebuilds the index, so all is pending.
        with closing(log_format.open_for_reading(home.log)) as log:
            events = picking.count_about_memories(log)
        if os.path.exists(home.index):
            what = f"the index cannot be read, so no memory is counted: {sqlite.cause(error)}"
            problems.append(problem(what, "run `engram start`, which rebuilds it"))
        return Counts(unindexed=events)


def _problems_of_files(home: Home, waiting: SpoolState) -> list[Problem]:
    found = [_set_aside(path) for path in spool.rejected(home)[:_FILES_NAMED]]
    if (more := waiting["rejected"] - len(found)) > 0:
        what = f"set aside: {plural(more, 'more unreadable spool file')}"
        found.append(problem(what, f"each lies in {home.rejected} beside its reason"))
    if waiting["oldest_seconds"] > _LONG_WAIT_SECONDS:
        what = f"a write has been buffered for {waiting['oldest_seconds'] // 60:.0f} minutes"
        found.append(problem(what, "run `engram drain`"))
    if filesystem := network_filesystem(home.root):
        what = f"the home is on a network filesystem ({filesystem}), where SQLite can be damaged"
        remedy = "run `engram stop`, move the folder to a local disk and set ENGRAM_HOME to it"
        found.append(problem(what, remedy))
    try:
        Config(home)
    except EngramError as error:
        found.append(problem(str(error), "mend or remove that file"))
    return found


def _set_aside(path: str) -> Problem:
    try:
        reason = Path(path + spool.REASON_SUFFIX).read_text(errors="replace")
    except OSError:
        reason = "its reason is not on record"
    what = f"the spool file {path} was set aside: {policy.mask(reason.strip())[0]}"
    return problem(what, "mend it and move it up into the spool, or delete it")


def network_filesystem(path: str) -> str | None:
    """Known on Linux only."""
    if not os.path.exists(MOUNTS):
        return None
    real = os.path.realpath(path) + "/"
    with open(MOUNTS, encoding="utf-8", errors="replace") as file:
        mounts = [line.split()[1:3] for line in file]
    holding = [
        (len(point), order, kind)
        for order, (point, kind) in enumerate(mounts)
        if real.startswith(point.replace("\\040", " ").rstrip("/") + "/")
    ]
    kind = max(holding, default=(0, 0, ""))[2]
    return kind if kind.startswith(_NETWORK_FILESYSTEMS) else None
