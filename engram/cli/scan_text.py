"""The reports of a scan or an import, as text."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from buffer import client
from buffer.api.status import ScanReport
from buffer.api.upkeep import Status
from buffer.cli.command import Args
from buffer.cli.terminal import one_line, warn
from buffer.errors import Unavailable
from buffer.home import Home
from buffer.phrases import plural
from buffer.policy import private
from engram.cli import shared
from engram.cli.progress import Progress
from engram.cli.status_text import progress_text

if TYPE_CHECKING:
    from scanners.report import Report


def waiting() -> None:
    warn("Waiting for another scan or import to finish.")


def shown_on(progress: Progress) -> Callable[[Report], None]:
    return lambda r: progress.show(f"{r.source}: {r.found:,} found, {r.stored:,} stored")


def output(args: Args, reports: list[ScanReport], **more: object) -> int:
    """Exit code 1 if anything could not be read."""
    totals = {name: sum(each[name] for each in reports) for name in ("found", "stored", "skipped")}
    verb = "to store" if more.get("dry_run") else "stored"
    aside = _embedding_note() if totals["stored"] and not more.get("dry_run") else ""
    shared.output(args, {"sources": reports, **totals, **more}, _table(reports, verb), aside)
    for each in reports:
        for error in each["errors"]:
            warn(f"{each['source']}: {error}")
        if unlisted := each["failed"] - len(each["errors"]):
            warn(f"{each['source']}: and {unlisted:,} more that could not be read")
        for notice in each["notices"]:
            warn(f"{each['source']}: left out of {notice}")
        if each["format_changed"]:
            warn(f"{each['source']}: nothing could be parsed; its format may have changed")
    return int(any(each["failed"] for each in reports))


def _embedding_note() -> str:
    try:
        index = client.ask(Home(), Status())["index"]
    except Unavailable:  # the scan has said so, or what it found waits in the spool
        return ""
    if "progress" not in index:
        return ""
    return (
        f"Search by meaning follows, the newest first: {index['embedding']:,} to embed, "
        f"{progress_text(index['progress'])}. `engram status` shows how far it is."
    )


def _table(reports: list[ScanReport], verb: str) -> str:
    lines = [_row(each, verb) for each in reports if each["files"] or each["failed"]]
    if absent := [each["source"] for each in reports if not (each["files"] or each["failed"])]:
        lines.append(f"no history found for {', '.join(absent)}")
    return "\n".join(lines)


def _row(report: ScanReport, verb: str) -> str:
    unchanged = f" ({report['unchanged']:,} unchanged)" if report["unchanged"] else ""
    counts = [
        plural(report["files"], "file") + unchanged,
        f"{report['found']:,} found",
        f"{report['stored']:,} {verb}",
        *(f"{report[name]:,} {name}" for name in ("retired", "skipped", "failed") if report[name]),
    ]
    reasons = [f"{'':16}{n:,} {one_line(reason)}" for reason, n in report["reasons"].items()]
    if report["dropped"]:
        reasons.append(f"{'':16}{report['dropped']:,} {private.UNCLOSED} left out")
    return "\n".join([f"{report['source']:14}{', '.join(counts)}", *reasons])
