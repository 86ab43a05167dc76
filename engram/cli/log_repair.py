"""`engram doctor --repair`: stop the daemon, rebuild the log, and let the replica fill the gaps."""

from __future__ import annotations

import os
from typing import TypedDict

from buffer.api.sync import Sync
from buffer.api.upkeep import DrainSpool, Verify
from buffer.cli.terminal import one_line
from buffer.errors import EngramError
from buffer.home import Home
from engram import connection
from engram.cli.progress import progress_line
from engram.daemon import process
from engram.features.sync import address
from engram.service import repair
from engram.store import incidents


class Repair(TypedDict):
    fault: str
    survived: int
    lost: int
    sources: dict[str, int]
    indexed: int | None
    kept: str | None
    replica_error: str | None


def repair_log(home: Home) -> Repair | None:
    """None if the log needs no repair. Earlier losses now count as seen."""
    incidents.dismiss_losses(home)
    if not (fault := repair.fault(home)):
        return None
    process.stop(home)
    with progress_line() as progress:
        progress.show("reading the damaged log and its copies")
        outcome = repair.rebuild(home, fault)
        outcome.sources["replica"] = 0
        progress.show("asking the replica")
        replica_error = None
        try:
            if address.load(home):
                answer = connection.ask(home, Sync(), timeout=None)
                incidents.withdraw(home, outcome.news)
                outcome.sources["replica"] = answer["pulled_in_all"]
                outcome.report(home)
        except EngramError as error:
            replica_error = str(error)
        progress.show("rebuilding the index")
        connection.ask(home, DrainSpool(), timeout=None)
        connection.ask(home, Verify(), timeout=None)
    kept = outcome.kept
    return {
        "fault": fault,
        "survived": outcome.survived,
        "lost": outcome.lost,
        "sources": outcome.sources,
        "indexed": outcome.indexed,
        "kept": kept if kept and os.path.exists(kept) else None,
        "replica_error": replica_error,
    }


def repair_text(outcome: Repair | None) -> str:
    if outcome is None:
        return "The log needs no repair."
    survived, sources = outcome["survived"], outcome["sources"]
    lines = [
        f"Repaired the log: {survived:,} events survived: {sources['copies']:,} in the copies, "
        f"{sources['file']:,} more in the file, {sources['index']:,} more in the index, "
        f"{sources['replica']:,} more on the replica."
    ]
    if outcome["lost"]:
        lines.append(f"At least {outcome['lost']:,} could not be recovered.")
    if outcome["replica_error"]:
        lines.append(f"The replica has yet to be heard: {outcome['replica_error']}")
    if outcome["kept"]:
        lines.append(f"The damaged file is kept in {outcome['kept']}.")
    return "\n".join(map(one_line, lines))
