"""A home's status, with or without its daemon."""

from __future__ import annotations

import os

import apsw

from buffer import launch, spool
from buffer.config import Config
from buffer.errors import EngramError
from buffer.home import Home
from buffer.phrases import plural
from buffer.wire import Json
from engram.recall.reader import Reader
from engram.service import registry
from engram.service.registry import problem
from engram.store import log_format, sqlite

_LONG_WAIT_SECONDS = 300
_NETWORK_FILESYSTEMS = ("nfs", "cifs", "smb", "9p", "drvfs", "fuse.sshfs", "afs", "ceph")
MOUNTS = "/proc/self/mounts"


def index_counts(reader: Reader) -> Json:
    unembedded = sqlite.value(reader.db, "SELECT count(*) FROM unembedded")
    return {"memories": reader.count(), "events": reader.unindexed(), "embedding": unembedded}


def status(home: Home, counts: Json, problems: list[Json], **running: object) -> Json:
    waiting = spool.summary(home)
    problems = problems + _problems_of_files(home, waiting)
    extras: Json = {}
    for read in registry.REPORTS:
        try:
            fields = read(home)
        except (EngramError, OSError) as error:
            fields = {"problems": [problem(str(error), "mend or remove that file")]}
        problems += [each for each in fields.pop("problems", ()) if each not in problems]
        extras |= fields
    severities = {each["severity"] for each in problems}
    return {
        "running": bool(running),
        "pid": None,
        "health": next((worst for worst in ("failing", "degraded") if worst in severities), "ok"),
        "memories": counts["memories"],
        "spool": waiting,
        "index": {
            "pending": counts["events"] + counts["embedding"],
            "events": counts["events"],
            "embedding": counts["embedding"],
        },
        "home": home.root,
        "problems": problems,
        **running,
        **extras,
    }


def status_from_files(home: Home, cause: str) -> Json:
    """For when the daemon does not answer. `cause` is why."""
    problems = []
    counts = {"memories": 0, "events": 0, "embedding": 0}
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


def _counts_from_files(home: Home, problems: list[Json]) -> Json:
    try:
        reader = Reader(home)
        try:
            return index_counts(reader)
        finally:
            reader.close()
    except (apsw.Error, EngramError, ValueError) as error:
        # The next start rebuilds the index, so all is pending.
        log = log_format.open_for_reading(home.log)
        events = sqlite.value(log, "SELECT count(memory) FROM events")
        log.close()
        if os.path.exists(home.index):
            what = f"the index cannot be read, so no memory is counted: {sqlite.cause(error)}"
            problems.append(problem(what, "run `engram start`, which rebuilds it"))
        return {"memories": 0, "events": events, "embedding": 0}


def _problems_of_files(home: Home, waiting: Json) -> list[Json]:
    found = []
    if waiting["rejected"]:
        found.append(
            problem(
                f"set aside: {plural(waiting['rejected'], 'unreadable spool file')}",
                f"each lies in {home.rejected} beside its reason; move it back once mended, "
                "or delete it",
            )
        )
    if waiting["oldest_seconds"] > _LONG_WAIT_SECONDS:
        minutes = waiting["oldest_seconds"] // 60
        found.append(
            problem(f"a write has been buffered for {minutes:.0f} minutes", "run `engram drain`")
        )
    if filesystem := network_filesystem(home.root):
        found.append(
            problem(
                f"the home is on a network filesystem ({filesystem}), where SQLite can be damaged",
                "run `engram stop`, move the folder to a local disk and set ENGRAM_HOME to it",
            )
        )
    try:
        Config(home)
    except EngramError as error:
        found.append(problem(str(error), "mend or remove that file"))
    return found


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
