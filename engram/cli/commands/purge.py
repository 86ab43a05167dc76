"""`engram purge`"""

from __future__ import annotations

from buffer.api.erasing import Matches, Purge
from buffer.api.reading import History
from buffer.cli.command import Args, Command
from buffer.cli.terminal import one_line
from engram.cli import bulk, groups, shared


def purge(args: Args) -> None:
    if bulk.is_wanted(args):
        bulk.change(args, "purge", "Erase {} and all history of them for good?")
        return
    latest = shared.read(shared.targeted(History(), args))["versions"][-1]
    derived = bulk.with_derived(shared.do(Matches(action="purge", id=latest["id"])))
    text = one_line(str(latest.get("text", "")), 60)
    shared.require_consent(args, f'Erase "{text}" and its history for good{derived}?')
    answer = shared.do(Purge(id=latest["id"]), timeout=None)
    shared.output(
        args, answer, f"{bulk.outcome(answer)}\n{bulk.beyond_reach(answer['beyond_reach'])}"
    )


COMMAND = Command(
    "Erase a memory, or all that match filters, from every file. It cannot be undone.",
    purge,
    arguments="[ID]",
    options=bulk.OPTIONS,
    example="engram purge 3f9a1c2e\nengram purge --project old-client --dry-run",
    group=groups.CHANGE,
)
