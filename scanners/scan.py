"""One pass over some sources."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial

from buffer.api.scanning import ScanSettle
from buffer.api.status import ScanReport
from buffer.errors import Unavailable
from buffer.home import Home
from scanners import ledger, schedule, sources
from scanners.intake import Intake
from scanners.machine import Machine
from scanners.report import Report


def scan(
    home: Home,
    wanted: Mapping[str, Mapping[str, str]],
    *,
    on_wait: Callable[[], None],
    progress: Callable[[Report], None] = lambda _: None,
    folder: str | None = None,
    dry_run: bool = False,
    again: bool = False,
) -> list[ScanReport]:
    """`wanted` gives each source's variables. The repository around `folder` becomes known."""
    with ledger.opened(home, dry_run=dry_run, on_wait=on_wait) as book:
        if again:
            book.start_over()
        intake = Intake(home, book, progress)
        if folder:
            intake.place_of(folder)
        changed = {name for name, last in schedule.reports(home).items() if last["format_changed"]}
        reports = [Report(name) for name in sources.NAMES if name in wanted]
        for report in reports:
            variables = wanted[report.source]
            # Only a scan that someone asked for looks around, which macOS may ask them to allow.
            near = {folder, variables.get("HOME", folder)} if folder else ()
            machine = Machine(variables, partial(intake.known_folders, near), intake.excludes)
            intake.take(report, partial(sources.module(report.source).units, machine))
            as_before = report.still_puzzling and report.source in changed
            report.format_changed = not report.understood and bool(report.puzzling or as_before)
        if not dry_run and any(r.files for r in reports if r.source in sources.SHELLS):
            with suppress(Unavailable):  # the next scan asks again
                intake.delivery.ask(ScanSettle())
        answers = [report.as_json() for report in reports]
        if not dry_run:
            schedule.keep_reports(home, answers)
        return answers
