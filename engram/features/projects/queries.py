"""Listing, renaming and merging projects."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from buffer import policy
from buffer.api.projects import ListProjects, MergeProjects, RenameProject
from buffer.errors import Forbidden, NotFound, Refused
from buffer.events import new_event
from buffer.observation import MAX_LABEL_CHARACTERS
from buffer.project import typed_place
from buffer.wire import Json
from engram.index import tallies
from engram.recall import params as read
from engram.recall.reader import Reader
from engram.service.registry import operation, query
from engram.store.projects import ALIAS_TYPE, Project

if TYPE_CHECKING:
    from engram.service.core import Service


@query(ListProjects)
def projects(reader: Reader, request: ListProjects) -> Json:
    counts = Counter(dict(tallies.totals(reader.db, "project")))
    return {
        "projects": [
            {
                "name": project.name,
                "refs": project.stored_refs,
                "memories": sum(counts[ref] for ref in project.refs),
            }
            for project in reader.projects.all()
        ]
    }


@operation(RenameProject)
async def rename(service: Service, request: RenameProject) -> Json:
    await service.catch_up()
    project = _existing(service, request.params, "project")
    name = read.required_text(request.params, "name")
    if len(name) > MAX_LABEL_CHARACTERS or "ref" in typed_place(name) or policy.mask(name)[1]:
        raise Refused("a project's name cannot be a path, a secret or a whole text")
    for other in service.projects.all():
        if other.name.casefold() == name.casefold() and other.ref != project.ref:
            raise Refused(f"another project is called {name}; use `engram project merge`")
    return await _join(service, [project.ref], name)


@operation(MergeProjects)
async def merge(service: Service, request: MergeProjects) -> Json:
    if request.caller.is_agent:
        raise Forbidden("an agent cannot merge projects; ask the person to do it")
    await service.catch_up()
    source, into = (_existing(service, request.params, name) for name in ("project", "into"))
    if source.ref == into.ref:
        raise Refused(f"both are the project {into.name} already")
    return await _join(service, [source.ref, into.ref], into.name)


def _existing(service: Service, params: Json, name: str) -> Project:
    typed = read.required_text(params, name)
    if not (project := service.projects.at(typed_place(typed))):
        raise NotFound(f"no project is called {typed!r}; see `engram project list`")
    return project


async def _join(service: Service, refs: list[str], name: str) -> Json:
    async with service.writer.exclusive() as appender:
        await appender.append([new_event(ALIAS_TYPE, {"refs": refs, "name": name})])
    return {"name": name, "refs": service.projects.of(refs[0]).stored_refs}
