"""What is added to a prompt, and to the result of a tool."""

from __future__ import annotations

from buffer.api.context import Framed
from buffer.api.filters import Filters
from buffer.api.reminders import AfterTool, Reminders
from buffer.kinds import DELIBERATE_KINDS
from engram.features.reminders import failures, files
from engram.features.reminders.switches import is_on
from engram.recall.cures import Cures
from engram.recall.framing import Frame, Quotable
from engram.recall.reader import Reader
from engram.recall.selection import Selection
from engram.service.registry import query

_MOST = 3
_TOKENS = 600
_TOKENS_FOR_A_TOOL = 700
_LONGEST_QUOTE = 420
_LONGEST_PROMPT = 2000
_SHARE_OF_BEST_SCORE = 0.8  # the verdict vouches for the best hit, not for those far behind it


@query(Reminders)
def reminders(reader: Reader, request: Reminders) -> Framed:
    filters = Selection(Filters(here=request.here), reader.projects)
    frame = Frame(_TOKENS, filters.project, request.seen)
    if is_on(reader.home, "prompt"):
        deliberate = Selection(Filters(here=request.here, kind=DELIBERATE_KINDS), reader.projects)
        found = reader.searcher.search(request.prompt[:_LONGEST_PROMPT], deliberate, _MOST)
        hits = found.hits if found.verdict == "strong" else []
        close = [hit for hit in hits if hit["score"] >= _SHARE_OF_BEST_SCORE * hits[0]["score"]]
        cured = failures.of_prompt(Cures(reader, filters, request.thread), request.prompt)
        frame.fill({failures.TITLE: cured, "Related to this prompt": close})
    return frame.answer()


@query(AfterTool)
def after_tool(reader: Reader, request: AfterTool) -> Framed:
    filters = Selection(Filters(here=request.here), reader.projects)
    frame = Frame(_TOKENS_FOR_A_TOOL, filters.project, request.seen, longest=_LONGEST_QUOTE)
    sections: dict[str, list[Quotable]] = {}
    if request.command and is_on(reader.home, "failure"):
        cures = Cures(reader, filters, request.thread)
        sections[failures.TITLE] = failures.of_command(cures, request)
    if is_on(reader.home, "file"):
        sections |= files.lessons(reader, request)
    frame.fill(sections)
    return frame.answer()
