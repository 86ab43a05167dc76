"""Cures, as a hook quotes them."""

from __future__ import annotations

from buffer.api.cures import Cure
from buffer.api.reminders import AfterTool
from buffer.shell_syntax import only_looks
from engram.recall.cures import Cures, best
from engram.recall.framing import Excerpt, Quotable, mark_of

TITLE = "This failed before"
_MOST = 2


def of_command(cures: Cures, call: AfterTool) -> list[Quotable]:
    """An error in a file or a log that the agent is only reading is not its own."""
    if call.failed:
        by_error = best(_MOST, cures.notes_on(call.output), cures.of_error(call.output))
        found = by_error or best(1, cures.of_command(call.command, call.exit, error_known=True))
    elif (call.exit == 0 and "|" not in call.command) or only_looks(call.command):
        found = []
    else:
        notes = cures.notes_on(call.output, failed=False)
        found = best(_MOST, notes, cures.of_error(call.output, failed=False))
    return list(map(_quotable, found))


def of_prompt(cures: Cures, prompt: str) -> list[Quotable]:
    return list(map(_quotable, best(_MOST, cures.of_error(prompt, failed=False))))


def _quotable(cure: Cure) -> Quotable:
    note = Quotable(
        id=cure["id"],
        at=cure["at"],
        agent=cure["agent"],
        kind=cure["kind"],
        project=cure["project"],
        trust=cure["trust"],
        data={},
        text=cure["said"],
    )
    if cure["kind"] not in ("command", "exchange"):
        return note
    if cure["same"] == "error":
        note["text"], first = cure["error"], "which passed after"
        quotes = [("from", cure["command"])] if cure["command"] else []
    else:
        note["text"], first = cure["command"], "failed with an unrecorded error, and passed after"
        quotes = []
    quotes += [("then" if place else first, step) for place, step in enumerate(cure["then"])]
    quotes += [("and the agent said", cure["said"])] if cure["said"] else []
    return Excerpt(**note, quotes=quotes, mark=mark_of(cure["id"], note["text"]))
