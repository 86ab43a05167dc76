"""`engram status` and `stats`"""

from __future__ import annotations

from buffer.api.reading import Counts, Stats
from buffer.cli.command import JSON, Args, Command
from buffer.cli.terminal import one_line
from buffer.home import Home
from buffer.phrases import plural
from engram import connection
from engram.cli import shared
from engram.cli.status_text import status_text


def status(args: Args) -> None:
    shared.output(args, connection.status(Home()), status_text)


STATUS = Command(
    "Show health and what is pending. It never starts the daemon.",
    status,
    options=[JSON],
    example="engram status --json",
)


_MOST_LABELS = 12


def stats(args: Args) -> None:
    shared.output(args, shared.read(Stats()), _as_text)


def _as_text(answer: Counts) -> str:
    sizes = ", ".join(f"{name} {size / 1e6:.1f} MB" for name, size in answer["bytes"].items())
    memories, events = plural(answer["memories"], "memory"), plural(answer["events"], "event")
    lines = [f"{memories} from {events} ({sizes})"]
    for name in ("by_kind", "by_project", "by_agent", "by_source", "by_trust"):
        if counts := answer[name]:
            parts = [f"{label} {count:,}" for label, count in counts.items()]
            more = ", …" if len(parts) > _MOST_LABELS else ""
            lines.append(f"{name[3:]:9}{one_line(', '.join(parts[:_MOST_LABELS]))}{more}")
    return "\n".join(lines)


STATS = Command(
    "Count memories by kind, project, agent, source and trust.",
    stats,
    options=[JSON],
    example="engram stats",
)
