"""`engram purge`"""

from __future__ import annotations

from buffer.cli.command import Command
from buffer.cli.terminal import one_line
from buffer.wire import Json
from engram.cli import bulk, groups, shared


def purge(args: Json) -> None:
    if not bulk.is_wanted(args):
        shared.output(args, _purge_one(args), _as_text)
    elif answer := bulk.change(args, "purge", "Erase {} and all history of them for good?"):
        shared.output(args, answer, _as_text)


def _purge_one(args: Json) -> Json:
    latest = shared.ask("history", shared.target_params(args))["versions"][-1]
    derived = shared.do("matches", {"action": "purge", "id": latest["id"]})["derived"]
    text = one_line(latest.get("text", ""), 60)
    question = f'Erase "{text}" and its history for good{bulk.with_derived(derived)}?'
    shared.require_consent(args, question)
    return shared.do("purge", {"id": latest["id"]}, timeout=None)


def _as_text(answer: Json) -> str:
    outcome = bulk.outcome(answer)
    if answer.get("count") == 0:
        return outcome
    return f"{outcome}\n{bulk.beyond_reach(answer)}"


COMMAND = Command(
    "Erase a memory, or all that match filters, from every file. It cannot be undone.",
    purge,
    arguments="[ID]",
    options=bulk.OPTIONS,
    example="engram purge 3f9a1c2e\nengram purge --project old-client --dry-run",
    group=groups.CHANGE,
)
