"""`engram snapshot`"""

from __future__ import annotations

from buffer.cli.command import JSON, Args, Command, Option
from buffer.cli.terminal import one_line
from buffer.home import Home
from buffer.phrases import plural
from engram.cli import shared
from engram.snapshot.shapes import Checkout, Health, Port, Snapshot


def snapshot(args: Args) -> None:
    from emitters.shell.record import working_folder
    from engram.snapshot import cache

    shared.output(args, cache.snapshot(Home(), working_folder(), fresh=args.has("fresh")), _as_text)


def _as_text(now: Snapshot) -> str:
    load, memory, disk = now["load"], now["memory"], now["disk"]
    rows = {
        "age": f"{now['age_seconds']:.0f} s",
        "load": load and "{1m} {5m} {15m} on {cores} cores".format_map(load),
        "memory": memory and _room(memory["available_bytes"], memory["total_bytes"]),
        "disk": disk and f"{_room(disk['free_bytes'], disk['total_bytes'])} at {disk['path']}",
        "ports": None if now["ports"] is None else _ports(now["ports"]),
        "repository": now["repository"] and _repository(now["repository"]),
        "engram": now["engram"] and _engram(now["engram"]),
        "cycles": ", ".join(f"{each['name']} ({each['id']})" for each in now["cycles"]) or "none",
    }
    return "\n".join(f"{name:12}{one_line(text)}" for name, text in rows.items() if text)


def _room(free: int, total: int) -> str:
    return f"{free / 1e9:,.1f} of {total / 1e9:,.1f} GB free"


def _ports(ports: list[Port]) -> str:
    named = (f"{each['port']} {each['program'] or '(another user)'}" for each in ports)
    return ", ".join(dict.fromkeys(named)) or "none"


def _repository(state: Checkout) -> str:
    details = [
        f"{state[name]} {name}"
        for name in ("ahead", "behind", "staged", "modified", "untracked", "conflicted")
        if state[name]
    ] or ["clean"]
    if state["in_progress"]:
        details.append(f"{state['in_progress']} in progress")
    return f"{state['root']} on {state['branch'] or str(state['head'])[:12]}: {', '.join(details)}"


def _engram(state: Health) -> str:
    daemon = "daemon running" if state["running"] else "daemon not running"
    details = [state["health"], daemon, plural(state["memories"], "memory")]
    if state["paused"]:
        details.append("capture paused")
    return ", ".join(details + state["problems"])


SNAPSHOT = Command(
    "Show what is true of this machine now: load, disk, ports, repository, health and cycles.",
    snapshot,
    options=[Option("--fresh", "look again, even if the last look is under a minute old"), JSON],
    example="engram snapshot --json",
)
