"""`fix`: the cures of an error, or of the last command that failed."""

from __future__ import annotations

from buffer.api.cures import Cure, Fix, Remedies
from buffer.api.filters import Filters, Scope
from buffer.errors import NotFound, Refused
from buffer.observation import MAX_TEXT_BYTES, utf8_size
from buffer.records import Memory
from engram.recall.cures import Cures, as_cure, best
from engram.recall.reader import Reader
from engram.recall.selection import Selection
from engram.recall.steps import was_interrupted
from engram.service.registry import query


@query(Fix)
def fix(reader: Reader, request: Fix) -> Remedies:
    if utf8_size(request.error, "the error") > MAX_TEXT_BYTES:
        raise Refused(f"the error is over the limit of {MAX_TEXT_BYTES // 1024} KiB")
    scope = Filters(**{name: getattr(request, name) for name in Scope.fields})
    filters = Selection(scope, reader.projects)
    last = None if request.error else _last_failed(reader, scope)

    def within(selection: Selection) -> list[Cure]:
        cures = Cures(reader, selection)
        error = str(last["data"].get("output") or "") if last else request.error
        found = [cures.of_error(error), cures.of_quotation(request.error)]
        command, code = (last["text"], last["data"]["exit"]) if last else (error, None)
        found.append(cures.of_command(command, code, error_known=bool(last and error)))
        return [*map(as_cure, cures.notes_on(error)), *best(request.limit, *found, retries=True)]

    if not (cured := within(filters)) and filters.refs is not None and not filters.sealed:
        others = within(Selection(Filters(), reader.projects))
        if names := ", ".join({each["project"] or "(no project)": None for each in others}):
            filters.notices.append(f"Other projects have a cure: {names}. Try all projects.")
    return {"command": last["text"] if last else None, "cures": cured, "notices": filters.notices}


def _last_failed(reader: Reader, scope: Filters) -> Memory:
    failed = Selection(scope.but(failed=True, kind=["command"]), reader.projects)
    if not (found := [each for each in reader.newest(failed, 20) if not was_interrupted(each)]):
        raise NotFound(
            "no failed command is recorded here; give the error's text, "
            "or record commands with `engram install --shell`"
        )
    return found[0]
