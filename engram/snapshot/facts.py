"""Looking at the machine. Programs are named, and their arguments are never taken."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import psutil

from buffer import git
from buffer.capture import readable
from buffer.errors import EngramError
from buffer.home import Home
from engram import connection
from engram.snapshot.shapes import Checkout, Disk, Facts, Health, Port, Ram

T = TypeVar("T")
_GIT_PATIENCE = 5
_OPERATIONS = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
}


def gather(home: Home, root: str | None) -> Facts:
    notices: list[str] = []

    def part(name: str, read: Callable[[], T]) -> T | None:
        try:
            return read()
        except (OSError, EngramError, psutil.Error) as error:
            notices.append(f"The {name} could not be read: {error}")
            return None

    return {
        "host": os.uname().nodename,
        "load": part("load", _load),
        "memory": part("memory", _memory),
        "disk": part("disk", lambda: _disk(root or os.path.expanduser("~"))),
        "ports": part("ports", _ports),
        "repository": part("repository", lambda: _repository(root)) if root else None,
        "engram": part("engram", lambda: _engram(home)),
        "notices": notices,
    }


def _load() -> dict[str, float | None]:
    averages = (round(each, 2) for each in os.getloadavg())
    return dict(zip(("1m", "5m", "15m"), averages, strict=True)) | {"cores": os.cpu_count()}


def _memory() -> Ram:
    memory = psutil.virtual_memory()
    return {"total_bytes": memory.total, "available_bytes": memory.available}


def _disk(path: str) -> Disk:
    usage = shutil.disk_usage(path)
    return {"path": path, "total_bytes": usage.total, "free_bytes": usage.free}


def _ports() -> list[Port]:
    listening = {
        (each.laddr.port, each.laddr.ip): pid
        for each, pid in _connections()
        if each.status == psutil.CONN_LISTEN
    }
    return [
        {"port": port, "address": address, "pid": pid, "program": _program(pid)}
        for (port, address), pid in sorted(listening.items())
    ]


def _connections() -> list[tuple[Any, int | None]]:
    with suppress(psutil.AccessDenied):
        return [(each, each.pid) for each in psutil.net_connections("tcp")]
    found: list[tuple[Any, int | None]] = []
    for process in psutil.process_iter():  # macOS shows the whole table to root alone
        with suppress(psutil.Error):
            found += [(each, process.pid) for each in process.net_connections("tcp")]
    return found


def _program(pid: int | None) -> str | None:
    """One word, because a program can put its arguments in its title."""
    with suppress(psutil.Error):
        return psutil.Process(pid).name().partition(" ")[0] if pid else None
    return None


def _repository(root: str) -> Checkout:
    lines = _git(root, "status", "--porcelain=v2", "--branch").splitlines()
    headers = dict(line[2:].split(" ", 1) for line in lines if line.startswith("# "))
    changes = [line[2:4] for line in lines if line[0] in "12"]
    ahead, _, behind = headers.get("branch.ab", "").partition(" ")
    git_folder = _git(root, "rev-parse", "--absolute-git-dir").rstrip("\n")
    unfinished = (
        name for sign, name in _OPERATIONS.items() if os.path.exists(f"{git_folder}/{sign}")
    )
    return {
        "root": root,
        "branch": None if headers["branch.head"] == "(detached)" else headers["branch.head"],
        "head": None if headers["branch.oid"] == "(initial)" else headers["branch.oid"],
        "upstream": headers.get("branch.upstream"),
        "ahead": int(ahead) if ahead else None,
        "behind": -int(behind) if behind else None,
        "staged": sum(change[0] != "." for change in changes),
        "modified": sum(change[1] != "." for change in changes),
        "untracked": sum(line[0] == "?" for line in lines),
        "conflicted": sum(line[0] == "u" for line in lines),
        "in_progress": next(unfinished, None),
    }


def _git(root: str, *arguments: str) -> str:
    return readable(git.run(root, *arguments, seconds=_GIT_PATIENCE))


def _engram(home: Home) -> Health:
    status = connection.status(home)
    return {
        "running": status["running"],
        "health": status["health"],
        "memories": status["memories"],
        "pending": status["spool"]["pending"] + status["index"]["pending"],
        "paused": "capture" in status and status["capture"]["paused"],
        "problems": [each["problem"] for each in status["problems"]],
    }
