"""`engram scan`"""

from __future__ import annotations

import os

from buffer import launch, spool
from buffer.cli.command import JSON, Args, Command, Option
from buffer.cli.terminal import warn
from buffer.errors import Unavailable, UsageError
from buffer.home import Home
from engram.cli import scan_text, shared
from engram.cli.progress import progress_line
from scanners import schedule, sources


def scan(args: Args) -> int:
    home, names, dry_run = Home(), sources.named(args.words), args.has("dry_run")
    if args.has("off"):
        return _turn_off(home, names, args)
    from scanners.machine import VARIABLES
    from scanners.scan import scan

    minutes = schedule.interval(home) / 60
    variables = {name: os.environ[name] for name in VARIABLES if os.environ.get(name)}
    if not dry_run or os.path.exists(home.log) or spool.pending(home):
        try:
            launch.start(home)
        except Unavailable as error:
            warn(f"{error}; what is found will wait in the spool")
    with progress_line() as progress:
        reports = scan(
            home,
            dict.fromkeys(names, variables),
            on_wait=scan_text.waiting,
            progress=scan_text.shown_on(progress),
            folder=os.getcwd(),
            dry_run=dry_run,
            again=args.has("again"),
        )
    if dry_run:
        return scan_text.output(args, reports, dry_run=True, note="A dry run: nothing was stored.")
    was_on = schedule.read(home).keys() >= set(names)
    schedule.turn_on(home, names, variables)
    note = f"From now on this runs every {minutes:.3g} min. `engram scan --off` stops it."
    scheduled = list(schedule.read(home))
    return scan_text.output(args, reports, scheduled=scheduled, note=None if was_on else note)


def _turn_off(home: Home, names: list[str], args: Args) -> int:
    if args.has("dry_run") or args.has("again"):
        raise UsageError("--off scans nothing, so it takes neither --dry-run nor --again")
    schedule.turn_off(home, names)
    left = list(schedule.read(home))
    text = f"still scheduled: {', '.join(left)}" if left else "scheduled scans are off"
    shared.output(args, {"scheduled": left}, text)
    return 0


SCAN = Command(
    "Read agents', editors' and shells' history now, and from then on by a schedule.\n\n"
    f"Sources, all by default: {', '.join(sources.NAMES)}.",
    scan,
    arguments="[SOURCE...]",
    options=[
        Option("--dry-run", "report what would be stored, and change nothing"),
        Option("--again", "read everything again, as after changing what is ignored"),
        Option("--off", "stop scheduled scans of these sources"),
        JSON,
    ],
    example="engram scan cursor claude-code --dry-run",
)
