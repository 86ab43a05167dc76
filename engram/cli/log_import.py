"""Importing Engram's own export. The file is checked whole before any of it is taken in."""

from __future__ import annotations

import os
import re
import stat
from collections import Counter

from buffer.api.backup import Import, Imported
from buffer.api.upkeep import FinishErasing
from buffer.caller import CONFIRMED
from buffer.errors import Refused
from buffer.lines import read_objects
from buffer.phrases import plural
from buffer.records import Event, Foreign
from engram.cli.intake import Intake
from engram.cli.progress import progress_line
from engram.store import foreign

_ENVELOPE = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{(?=.*"v": ?\d)(?=.*"body": ?\{)')


def is_log(path: str) -> bool:
    """Whether a file opens as an export does. Only an export can come by a pipe."""
    if path == "-" or stat.S_IFMT(os.stat(path).st_mode) not in (stat.S_IFREG, stat.S_IFDIR):
        return True
    if os.path.isdir(path):
        return False
    with open(path, "rb") as file:
        return _ENVELOPE.match(file.read(1024)) is not None


def import_log(path: str, *, rereadable: bool) -> Imported:
    held = None if rereadable else list(read_objects(path, _checked))
    trusts = Counter(
        event["body"].get("trust") == CONFIRMED
        for event in (read_objects(path, _checked) if held is None else held)
    )
    intake, counts = Intake(path), Counter[str]()
    intake.ask_whose(trusts[True])
    events = read_objects(path, _checked) if held is None else held
    with progress_line() as progress:
        for _, batch in foreign.batches(("event", each, len(str(each))) for each in events):
            counts.update(intake.ask(Import(events=batch)))
            progress.show(f"{counts['added'] + counts['known']:,} of {trusts.total():,} events")
    intake.ask(FinishErasing())
    answer = foreign.summary(counts)
    if not trusts:
        answer["notices"].append(f"{path} is empty, as a failed export would leave it.")
    return answer


def _checked(value: Foreign) -> Event:
    if "text" in value and "body" not in value:
        raise Refused("this is a memory, not an exported event; use `emit --jsonl`")
    return foreign.checked(value)


def added_text(counts: Imported) -> str:
    return f"{plural(counts['added'], 'event')} added, {counts['known']:,} already here"
