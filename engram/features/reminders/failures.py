"""Cures, as a hook quotes them."""

from __future__ import annotations

from typing import cast

from buffer.api.cures import Cure
from buffer.api.reminders import AfterTool
from buffer.shell_syntax import only_looks
from engram.recall.cures import Cures, best
from engram.recall.framing import Excerpt, Quotable, mark_of

TITLE = "This failed before"
_MOST = 2


def of_command(cures: Cures, call: AfterTool) -> list[Quotable]:
    """An error in a file or a log that the agent is only reading is not its own."""
    passed = (call.exit == 0 and "|" not in call.command) or only_looks(call.command)
    if passed and not call.failed:
        return []
    notes = cures.notes_on(call.output, failed=call.failed)
    found = best(_MOST, cures.of_error(call.output, failed=call.failed))
    if call.failed and not (notes or found):
        found = best(1, cures.of_command(call.command, call.exit, error_known=True))
    return [*notes, *map(_quotable, found)]


def of_prompt(cures: Cures, prompt: str) -> list[Quotable]:
    return list(map(_quotable, best(_MOST, cures.of_error(prompt, failed=False))))


def _quotable(cure: Cure) -> Excerpt:
    if cure["same"] == "error":
        text, first = cure["error"], "which passed after"
        quotes = [("from", cure["command"])] if cure["command"] else []
    else:
        text, first = cure["command"], "failed with an unrecorded error, and passed after"
        quotes = []
    quotes += [("then" if place else first, step) for place, step in enumerate(cure["then"])]
    quotes += [("and the agent said", cure["said"])] if cure["said"] else []
    mark = mark_of(cure["id"], text)
    return cast(Excerpt, {**cure, "text": text, "data": {}, "quotes": quotes, "mark": mark})
