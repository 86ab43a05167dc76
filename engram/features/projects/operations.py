"""Renaming and merging projects."""

from __future__ import annotations

from buffer import policy
from buffer.api.projects import MergeProjects, Named, RenameProject
from buffer.errors import Forbidden, NotFound, Refused
from buffer.events import new_event
from buffer.observation import MAX_LABEL_CHARACTERS
from buffer.project import typed_place
from engram.service.core import Service
from engram.service.registry import operation
from engram.store.projects import ALIAS_TYPE, Project


@operation(RenameProject)
async def rename(service: Service, request: RenameProject) -> Named:
    await service.catch_up()
    project, name = _existing(service, request.project), request.name
    if len(name) > MAX_LABEL_CHARACTERS or "ref" in typed_place(name) or policy.mask(name)[1]:
        raise Refused("a project's name cannot be a path, a secret or a whole text")
    for other in service.projects.all():
        if other.name.casefold() == name.casefold() and other.ref != project.ref:
            raise Refused(f"another project is called {name}; use `engram project merge`")
    return await _join(service, [project.ref], name)


@operation(MergeProjects)
async def merge(service: Service, request: MergeProjects) -> Named:
    if request.caller.is_agent:
        raise Forbidden("an agent cannot merge projects; ask the person to do it")
    await service.catch_up()
    source, into = _existing(service, request.project), _existing(service, request.into)
    if source.ref == into.ref:
        raise Refused(f"both are the project {into.name} already")
    return await _join(service, [source.ref, into.ref], into.name)


def _existing(service: Service, typed: str) -> Project:
    if not (project := service.projects.at(typed_place(typed))):
        raise NotFound(f"no project is called {typed!r}; see `engram project list`")
    return project


async def _join(service: Service, refs: list[str], name: str) -> Named:
    async with service.writer.exclusive() as appender:
        await appender.append([new_event(ALIAS_TYPE, {"refs": refs, "name": name})])
    return {"name": name, "refs": service.projects.of(refs[0]).stored_refs}
