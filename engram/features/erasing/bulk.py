"""Forget, restore and purge by filters: first a preview, then the change, a page at a time."""

from __future__ import annotations

from collections import Counter
from collections.abc import AsyncIterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from buffer.api.erasing import ForgetMatching, Matches, PurgeMatching, RestoreMatching
from buffer.api.filters import Filters
from buffer.api.request import Request
from buffer.caller import CONFIRMED
from buffer.errors import Forbidden, NotFound, Refused
from buffer.project import typed_place
from buffer.wire import Json
from engram.features.erasing.forgetting import forgetting, restoring
from engram.recall import params as read
from engram.recall.reader import Reader
from engram.recall.selection import Selection
from engram.service import purged_projects
from engram.service.forgetting_derived import reaching_derived
from engram.service.purging import AGENT_MAY_NOT, Purging, derived_from
from engram.service.registry import operation
from engram.service.target import lineage_of, target_of
from engram.store import log_format, sqlite
from engram.store.lineage import CURRENT, ERASED, FORGOTTEN, REPLACED, fold
from engram.store.log import listed

if TYPE_CHECKING:
    from engram.service.core import Service

FILTERS = ("project", "kind", "agent", "tag", "source", "thread", "data", "since", "until")
_STATES = {"forget": f"= '{CURRENT}'", "restore": f"= '{FORGOTTEN}'", "purge": f"!= '{ERASED}'"}
_PAGE = 2000
_SAMPLE = 10


class _Match(NamedTuple):
    seq: int
    id: str
    memory: str
    state: str
    trust: str
    project: str


class _Selection:
    """A project means that project alone. With none given, it is every project."""

    def __init__(self, service: Service, params: Json, action: str) -> None:
        given = {name: params[name] for name in FILTERS if params.get(name) not in (None, [], {})}
        for name, value in given.items():  # an unset shell variable must not widen a purge
            if name != "data" and len(read.texts(given, name)) < len(_as_list(value)):
                raise Refused(f"the {name} is empty")
        if not given:
            raise Refused(f"give an id, or at least one of: {', '.join(FILTERS)}")
        if "project" in given and (
            notices := Selection(Filters(**given), service.projects).notices
        ):
            raise NotFound(notices[0])
        filters = Selection(Filters(**given, only_project="project" in given), service.projects)
        unasked = ("state", "expires") if action == "purge" else ("state",)
        filters.conditions = [each for each in filters.conditions if each[0] not in unasked]
        ((where, self._bindings),) = filters.sql()
        self._where = f"{where} AND state {_STATES[action]}"
        whole = action == "purge" and given.keys() == {"project"}
        typed = read.text(given, "project") if whole else None
        self.whole_project = service.projects.at(typed_place(typed)) if typed else None
        self._service = service
        self._through = params.get("through")
        self.through = 0
        self.only_in_history = 0

    async def pages(self) -> AsyncIterator[list[_Match]]:
        """What was written after the preview, which gave `through`, is left alone."""
        service = self._service
        await service.drainer.finish()
        position = service.log.position
        await service.indexer.worker.finish()
        self.through = read.whole_number({"through": self._through}, "through", position, 0, 2**62)
        self.only_in_history = 0
        after: int | None = 0
        while after is not None:
            page, after = await service.indexer.read(partial(self._page, after))
            if page:
                yield page

    def _page(self, after: int, reader: Reader) -> tuple[list[_Match], int | None]:
        rows = log_format.page_of(
            reader.db,
            "SELECT seq, id, document ->> 'memory', state, trust, project, document "
            "FROM versions NOT INDEXED CROSS JOIN documents USING (seq) "
            f"WHERE seq > ? AND seq <= ? AND {self._where} ORDER BY seq LIMIT {_PAGE}",
            *(after, self.through, *self._bindings),
        )
        matches = [_Match(*row[:-1]) for row in rows]  # the document only bounds the page
        standing = [match for match in matches if self._stands(reader, match)]
        return standing, matches[-1].seq if matches else None

    def _stands(self, reader: Reader, match: _Match) -> bool:
        """An agent's old version or proposal does not draw the person's memory into a purge."""
        if match.state in (CURRENT, FORGOTTEN):
            return True
        heads = lineage_of(reader, match.memory).in_state(CURRENT, FORGOTTEN)
        if not heads:
            return match.state != REPLACED
        self.only_in_history += not sqlite.value(
            reader.db,
            "SELECT 1 FROM documents CROSS JOIN versions USING (seq) "
            f"WHERE id {sqlite.IN_LIST} AND {self._where}",
            *(listed([head.id for head in heads]), *self._bindings),
        )
        return False


@operation(Matches)
async def matches(service: Service, request: Matches) -> Json:
    """What `action` would touch. For an id, that is only how much was derived from it."""
    params = request.params
    if (action := read.required_text(params, "action")) not in _STATES:
        raise Refused(f"the action must be one of: {', '.join(_STATES)}")
    if params.get("id"):
        memory = (await target_of(service, request)).memory
        return {"derived": len(await service.indexer.read(partial(derived_from, [memory])))}
    selection = _Selection(service, params, action)
    projects: Counter[str] = Counter()
    confirmed = derived = 0
    newest: list[int] = []
    async for page in selection.pages():
        projects.update(service.projects.name_of(match.project) or "" for match in page)
        confirmed += sum(match.trust == CONFIRMED for match in page)
        newest = [*newest, *(match.seq for match in page)][-_SAMPLE:]
        if action == "purge":
            memories = [match.memory for match in page]
            derived += len(await service.indexer.read(partial(derived_from, memories)))
    sample = await service.indexer.read(lambda reader: reader.memories(newest[::-1]))
    return {
        "count": projects.total(),
        "confirmed": confirmed,
        "derived": derived,
        "only_in_history": selection.only_in_history,
        "projects": dict(projects.most_common()),
        "sample": list(sample.values()),
        "through": selection.through,
        "whole_project": selection.whole_project and selection.whole_project.name,
    }


@operation(ForgetMatching)
async def forget_matching(service: Service, request: ForgetMatching) -> Json:
    async with reaching_derived(service) as derived:
        answer = await _forget_pages(service, request)
    return derived.added_to(answer)


async def _forget_pages(service: Service, request: Request[object]) -> Json:
    count = proposed = 0
    async for page in _Selection(service, request.params, "forget").pages():
        async with service.writer.exclusive() as appender:
            stored = await service.log.events_of({match.memory for match in page})
            events = []
            for match in page:
                lineage = fold(stored[match.memory])
                version = lineage.versions[match.id]
                events += (new := forgetting(lineage, version, request))
                hidden = fold([*stored[match.memory], *new]).versions[match.id].forgotten_by
                count, proposed = count + bool(hidden), proposed + (not hidden)
            await appender.append(events)
    answer = {"status": FORGOTTEN, "count": count, "proposed": proposed}
    note = f"{proposed} are confirmed, so they stay until a person forgets them"
    return answer | ({"note": note} if proposed else {})


@operation(RestoreMatching)
async def restore_matching(service: Service, request: RestoreMatching) -> Json:
    async with reaching_derived(service) as derived:
        answer = await _restore_pages(service, request)
    return derived.added_to(answer)


async def _restore_pages(service: Service, request: Request[object]) -> Json:
    count = left = 0
    async for page in _Selection(service, request.params, "restore").pages():
        async with service.writer.exclusive() as appender:
            stored = await service.log.events_of({match.memory for match in page})
            events = []
            for match in page:
                lineage = fold(stored[match.memory])
                events += restoring(lineage, lineage.versions[match.id], request)
            await appender.append(events)
        count, left = count + len(events), left + len(page) - len(events)
    note = f"{left} were forgotten by a person, so only a person can restore them"
    return {"status": "restored", "count": count} | ({"note": note} if left else {})


@operation(PurgeMatching)
async def purge_matching(service: Service, request: PurgeMatching) -> Json:
    selection, purge = (
        _Selection(service, request.params, "purge"),
        Purging(service, request.caller),
    )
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


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]
