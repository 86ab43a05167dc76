"""The memories that are added to a prompt."""

from __future__ import annotations

from buffer.api.context import Framed
from buffer.api.filters import Filters
from buffer.api.reminders import Reminders
from buffer.kinds import DELIBERATE_KINDS
from engram.recall.framing import Frame
from engram.recall.selection import Selection
from engram.service.registry import query

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram.recall.reader import Reader

_MOST = 3
_TOKENS = 600
_LONGEST_PROMPT = 2000
_SHARE_OF_BEST_SCORE = 0.8  # the verdict vouches for the best hit, not for those far behind it


@query(Reminders)
def reminders(reader: Reader, request: Reminders) -> Framed:
    filters = Selection(Filters(here=request.here, kind=DELIBERATE_KINDS), reader.projects)
    found = reader.searcher.search(request.prompt[:_LONGEST_PROMPT], filters, _MOST)
    hits = found.hits if found.verdict == "strong" else []
    close = [hit for hit in hits if hit["score"] >= _SHARE_OF_BEST_SCORE * hits[0]["score"]]
    frame = Frame(_TOKENS, filters.project, request.seen)
    frame.fill({"Related to this prompt": close})
    return frame.answer()
