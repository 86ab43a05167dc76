"""What someone who opens a file should know: the decisions and corrections that concern it."""

from __future__ import annotations

import os

from buffer.api.filters import Filters
from buffer.caller import CONFIRMED
from engram.index.file_facets import endings, names_in
from engram.index.memory import is_checkpoint
from engram.recall.corrections import corrections_in
from engram.recall.file_changes import mark_changed_files
from engram.recall.selection import Selection, from_the_top

TYPE_CHECKING = False
if TYPE_CHECKING:
    from buffer.api.request import Request
    from buffer.records import Memory
    from engram.recall.reader import Reader

_LASTING = ["decision", "preference", "procedure", "fact", "note"]  # from the most binding
_MOST_NOTES, _MOST_EXCHANGES = 20, 40
_FEW_FILES = 2


def lessons_about(
    reader: Reader, request: Request[object], path: str, thread: str = ""
) -> dict[str, list[Memory]]:
    """Sections for a `Frame`. `path` is absolute, and nothing comes from the conversation `thread`.

    A correction is its exchange, with only the person's words as the text.
    """

    def newest(kinds: list[str], limit: int) -> list[Memory]:
        wanted = Selection(Filters(file=path, kind=kinds, here=request.here), reader.projects)
        found = reader.newest(wanted, limit)
        return [each for each in found if not (thread and each["thread"] == thread)]

    notes = [each for each in newest(_LASTING, _MOST_NOTES) if not is_checkpoint(each)]
    notes.sort(key=lambda each: (each["trust"] != CONFIRMED, _LASTING.index(each["kind"])))
    mark_changed_files(notes, request.but(cwd=os.path.dirname(path)), reader)
    corrections: list[Memory] = [
        exchange | {"text": " … ".join(said)}
        for exchange in newest(["exchange"], _MOST_EXCHANGES)
        if (said := _corrections_about(exchange, path))
    ]
    return {"About this file": notes, "The person's corrections about this file": corrections}


def _corrections_about(exchange: Memory, path: str) -> list[str]:
    """Those that name it. One that names no file concerns the few that were changed."""
    relative = from_the_top(path) or path
    ways = {path.casefold(), *endings(relative)}
    changed = exchange["data"].get("files")
    was_changed = (
        isinstance(changed, list)
        and len(changed) <= _FEW_FILES
        and any(f"/{path}".endswith(f"/{each}") for each in changed)
    )
    return [
        words
        for words in corrections_in(exchange)
        if (ways.intersection(named) if (named := names_in(words)) else was_changed)
    ]
