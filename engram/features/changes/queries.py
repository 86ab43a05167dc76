"""The changes that nobody has settled."""

from __future__ import annotations

from buffer.api.changes import Changes, Pairs
from buffer.api.filters import Filters
from buffer.api.request import Naming
from engram.recall.newer import open_changes
from engram.recall.reader import Reader
from engram.recall.selection import Selection
from engram.service.registry import query
from engram.service.target import find_target


@query(Changes)
def changes(reader: Reader, request: Changes) -> Pairs:
    filters = Selection(Filters(project=request.project), reader.projects)
    about = find_target(reader, Naming(id=request.id)).version().id if request.id else ""
    total, pairs = open_changes(reader, filters, about, request.limit, request.offset)
    return {"total": total, "pairs": pairs, "notices": filters.notices}
