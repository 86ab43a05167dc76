"""`engram export`"""

from __future__ import annotations

import sys
from collections.abc import Iterator

import apsw

from buffer import spool
from buffer.api.upkeep import DrainSpool
from buffer.cli.command import Args, Command, Option
from buffer.errors import EngramError, Unavailable
from buffer.home import Home
from engram.cli import destination, shared
from engram.store import log_format


def export(args: Args) -> None:
    from engram.features.backup.staging import staged

    home = Home()
    if not args.has("output"):
        sys.stdout.writelines(_pages(home))
        return
    path = destination.checked(args.text("output"), home, force=args.has("force"))
    destination.tidy_up_when_stopped()
    with staged(path) as file:
        file.writelines(page.encode() for page in _pages(home))


def _pages(home: Home) -> Iterator[str]:
    left_out = None
    if spool.pending(home):
        try:
            shared.do(DrainSpool(), timeout=None)
        except EngramError as error:
            left_out = error
    try:
        if log_format.exists(home.log):
            for page in log_format.pages(log_format.open_for_reading(home.log)):
                yield "".join(f"{line}\n" for _, line in page)
    except apsw.Error as error:
        raise Unavailable(f"the export is incomplete: {home.log}: {error}") from error
    if left_out:
        raise Unavailable(f"the export lacks the writes still in {home.spool}: {left_out}")


EXPORT = Command(
    "Print the whole log as JSON Lines.",
    export,
    options=[
        Option(
            "--output FILE", "write a private file instead, which appears only once it is whole"
        ),
        Option("--force", "replace FILE"),
        Option("--json", "changes nothing: an export is always JSON Lines"),
    ],
    example="engram export > engram.jsonl",
)
