"""Forget, restore and purge by filters: first a preview, then the change, a page at a time."""

from __future__ import annotations

from collections import Counter
from collections.abc import AsyncIterator, Callable
from functools import partial
from typing import TYPE_CHECKING

from buffer.api.erasing import (
    Changed,
    ForgetMatching,
    Matches,
    Matching,
    Preview,
    PurgeMatching,
    RestoreMatching,
)
from buffer.api.filters import Filters
from buffer.api.request import Caller
from buffer.caller import CONFIRMED
from buffer.errors import Forbidden, NotFound, Refused
from buffer.project import typed_place
from buffer.records import Event
from engram.features.erasing.forgetting import forgetting, restoring
from engram.recall.matching import Match, Matcher
from engram.recall.reader import Reader
from engram.recall.selection import Selection
from engram.service import purged_projects
from engram.service.forgetting_derived import reaching_derived
from engram.service.purging import AGENT_MAY_NOT, Purging, going_with
from engram.service.registry import operation
from engram.service.target import lineage_of, target_of
from engram.store.lineage import CURRENT, FORGOTTEN, REPLACED, Lineage, Version, fold

if TYPE_CHECKING:
    from engram.service.core import Service

_SAMPLE = 10


def _filters(request: Matching) -> Filters:
    """Those that were given, whichever `Filters` has. The caller's own place narrows nothing."""
    picking = (*Filters.fields, "repeats_of")
    given = {name: value for name, value in vars(request).items() if name in picking}
    for name, value in given.items():  # an unset shell variable must not widen a purge
        values = value if isinstance(value, list) else [value]
        if any(each in ("", 0) and each is not False for each in values):
            raise Refused(f"the {name} is empty")
    if request.as_of:
        raise Refused("as_of cannot pick what to change, since a change is to memories as they are")
    given.pop("repeats_of", None)
    return Filters(**given).but(here=None, only_project=False)


def _narrows(selection: Selection) -> bool:
    """Beyond the project, and what every read asks."""
    return any(column not in ("state", "expires") for column, _, _ in selection.conditions)


class _Selected:
    """A project means that project alone. With none given, it is every project."""

    def __init__(self, service: Service, request: Matching, action: str) -> None:
        filters, project = _filters(request), request.project
        if notices := Selection(filters, service.projects).notices:
            raise NotFound(notices[0])
        sealed = filters.but(only_project=bool(project) or request.only_project)
        selection = Selection(sealed, service.projects)
        narrowed = _narrows(selection) or bool(request.repeats_of)
        if not (project or narrowed):
            raise Refused("give an id, or at least one filter, such as project, kind or tag")
        whole = action == "purge" and not narrowed
        self.whole_project = service.projects.at(typed_place(project)) if whole else None
        self._matcher = Matcher(selection, action, request.repeats_of)
        self._service = service
        self._through = request.through
        self.through = 0
        self.only_in_history = 0

    async def pages(self) -> AsyncIterator[list[Match]]:
        """What was written after the preview, which gave `through`, is left alone."""
        service = self._service
        await service.drainer.finish()
        position = service.log.position
        await service.indexer.worker.finish()
        self.through = position if self._through is None else self._through
        self.only_in_history = 0
        after: int | None = 0
        while after is not None:
            page, after = await service.indexer.read(partial(self._page, after))
            if page:
                yield page

    def _page(self, after: int, reader: Reader) -> tuple[list[Match], int | None]:
        matches = self._matcher.page(reader, after, self.through)
        counting = [match for match in matches if self._counts(reader, match)]
        return counting, matches[-1].seq if matches else None

    def _counts(self, reader: Reader, match: Match) -> bool:
        """An agent's old version or proposal does not draw the person's memory into a purge."""
        if match.state in (CURRENT, FORGOTTEN):
            return True
        heads = lineage_of(reader, match.memory).in_state(CURRENT, FORGOTTEN)
        if not heads:
            return match.state != REPLACED
        self.only_in_history += not self._matcher.picks_any(reader, [head.id for head in heads])
        return False


@operation(Matches)
async def matches(service: Service, request: Matches) -> Preview:
    if request.id or request.last:
        if request.project or _narrows(Selection(_filters(request), service.projects)):
            raise Refused("give an id or filters, not both")
        memory = (await target_of(service, request)).memory
        return {"derived": len(await going_with(service, [memory]))}
    selection = _Selected(service, request, request.action)
    projects: Counter[str] = Counter()
    confirmed = derived = 0
    newest: list[int] = []
    async for page in selection.pages():
        projects.update(service.projects.name_of(match.project) or "" for match in page)
        confirmed += sum(match.trust == CONFIRMED for match in page)
        newest = [*newest, *(match.seq for match in page)][-_SAMPLE:]
        if request.action == "purge":
            memories = [match.memory for match in page]
            derived += len(await going_with(service, memories))
    sample = await service.indexer.read(lambda reader: reader.memories(newest[::-1]))
    return {
        "count": projects.total(),
        "confirmed": confirmed,
        "derived": derived,
        "only_in_history": selection.only_in_history,
        "projects": dict(projects.most_common()),
        "sample": list(sample.values()),
        "through": selection.through,
        "whole_project": selection.whole_project.name if selection.whole_project else None,
    }


@operation(ForgetMatching)
async def forget_matching(service: Service, request: ForgetMatching) -> Changed:
    async with reaching_derived(service) as derived:
        hidden, shown = await _change(service, request, "forget", forgetting)
    note = f"{shown} are confirmed, so they stay until a person forgets them" if shown else ""
    return {**Changed(status=FORGOTTEN, count=hidden, proposed=shown), **derived.aftermath(note)}


@operation(RestoreMatching)
async def restore_matching(service: Service, request: RestoreMatching) -> Changed:
    async with reaching_derived(service) as derived:
        hidden, shown = await _change(service, request, "restore", restoring)
    note = f"{hidden} were forgotten by a person, so only a person can restore them"
    return {**Changed(status="restored", count=shown), **derived.aftermath(note if hidden else "")}


async def _change(
    service: Service,
    request: ForgetMatching | RestoreMatching,
    action: str,
    events_for: Callable[[Lineage, Version, Caller], list[Event]],
) -> tuple[int, int]:
    """Returns how many of the matches are forgotten afterwards, and how many are not."""
    forgotten = Counter[bool]()
    async for page in _Selected(service, request, action).pages():
        async with service.writer.exclusive() as appender:
            stored = await service.log.events_of({match.memory for match in page})
            events = []
            for match in page:
                lineage = fold(stored[match.memory])
                events += (new := events_for(lineage, lineage.versions[match.id], request.caller))
                forgotten[bool(fold([*lineage.events, *new]).versions[match.id].forgotten_by)] += 1
            await appender.append(events)
    return forgotten[True], forgotten[False]


@operation(PurgeMatching)
async def purge_matching(service: Service, request: PurgeMatching) -> Changed:
    selection, purge = _Selected(service, request, "purge"), Purging(service, request.caller)
    if request.caller.is_agent:
        refused = False
        async for page in selection.pages():
            confirmed = {match.memory for match in page if match.trust == CONFIRMED}
            refused = refused or bool(confirmed)
            async with service.writer.exclusive() as appender:
                await purge.propose(appender, confirmed)
        if refused:
            raise Forbidden(AGENT_MAY_NOT)
    count = 0
    try:
        async for page in selection.pages():
            await purge.add({match.memory for match in page})
            count += len(page)
        if selection.whole_project:
            await purged_projects.purge(service, selection.whole_project)
    finally:
        places = await purge.finish()
    return {"status": "purged", "count": count, "derived": purge.derived, "beyond_reach": places}
