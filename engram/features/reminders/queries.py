"""What is added to a prompt, and to the result of a tool."""

from __future__ import annotations

from buffer.api.context import Framed
from buffer.api.filters import Filters
from buffer.api.reminders import AfterTool, Reminders
from engram.features.reminders import failures, files, prompts
from engram.features.reminders.switches import is_on
from engram.recall.cures import Cures
from engram.recall.framing import Frame, Quotable
from engram.recall.reader import Reader
from engram.recall.selection import Selection
from engram.service.registry import query

_TOKENS_FOR_A_PROMPT, _TOKENS_FOR_A_TOOL = 480, 700
_LONGEST_QUOTE = 440  # a whole piece, once it is escaped


@query(Reminders)
def reminders(reader: Reader, request: Reminders) -> Framed:
    filters = Selection(Filters(here=request.here), reader.projects)
    frame = prompt_frame(filters.project, request.seen)
    if is_on(reader.home, "prompt"):
        cured = failures.of_prompt(Cures(reader, filters, request.thread), request.prompt)
        frame.fill({failures.TITLE: cured} | prompts.lessons(reader, request, filters))
    return frame.answer()


def prompt_frame(project: str | None, seen: list[str] | None) -> Frame:
    return Frame(_TOKENS_FOR_A_PROMPT, project, seen, longest=_LONGEST_QUOTE)


@query(AfterTool)
def after_tool(reader: Reader, request: AfterTool) -> Framed:
    filters = Selection(Filters(here=request.here), reader.projects)
    frame = Frame(_TOKENS_FOR_A_TOOL, filters.project, request.seen, longest=_LONGEST_QUOTE)
    sections: dict[str, list[Quotable]] = {}
    if request.command and is_on(reader.home, "failure"):
        cures = Cures(reader, filters, request.thread)
        sections[failures.TITLE] = failures.of_command(cures, request)
    if is_on(reader.home, "file"):
        sections |= files.lessons(reader, request, filters)
    frame.fill(sections)
    return frame.answer()
