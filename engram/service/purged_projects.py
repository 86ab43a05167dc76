"""Erasing a project's own names, once it is purged whole.

Its tombstone names its aliases, which go blank everywhere. A home where memories of it remain has
them again as `kept` aliases, which do not sync, until the last of those memories is erased.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from buffer.errors import Refused
from buffer.events import new_event
from buffer.home import Home
from buffer.records import Body, Event
from engram.recall import held
from engram.store import erasures, log_format
from engram.store.lineage import blanked
from engram.store.locality import KEPT_LOCAL, Locality
from engram.store.projects import ALIAS_TYPE, PROJECT_PURGED, Project, Projects
from engram.store.writer import Appender

if TYPE_CHECKING:
    from engram.service.core import Service


@dataclass
class _Plan:
    blanking: list[Event] = field(default_factory=list)
    keeping: list[Event] = field(default_factory=list)
    gone: list[Project] = field(default_factory=list)
    names: set[str] = field(default_factory=set)
    unnamed: list[Event] = field(default_factory=list)  # by any tombstone so far


async def purge(service: Service, project: Project) -> None:
    async with service.writer.exclusive() as appender:
        aliases = _of(project, await erasures.unerased_aliases(service.log))
        await appender.append([_tombstone(aliases)])


async def settle(service: Service) -> None:
    """Bring the aliases in line with the tombstones, and with the memories that there are."""
    log = service.log
    async with service.writer.exclusive() as appender:
        in_use = await service.read_whole(held.project_refs)
        erased = {ref for (ref,) in await erasures.origins(log)}
        # A memory may arrive from a home that had not heard of the purge, and so sent no alias.
        known = {ref for project in service.projects.all() for ref in project.refs}
        if strays := (in_use | erased) - known - {"", KEPT_LOCAL}:
            await appender.append([_kept({"refs": [ref]}) for ref in strays])
        aliases = await erasures.unerased_aliases(log)
        plan = _plan(aliases, await erasures.project_tombstones(log), in_use)
        if plan.blanking:
            await _carry_out(service, appender, plan)


def _plan(aliases: list[Event], stones: list[Event], in_use: set[str]) -> _Plan:
    purged = {id_: stone["time"] for stone in stones for id_ in stone["body"]["targets"]}
    projects, plan = Projects(aliases), _Plan()
    marked = (each for each in aliases if each["id"] in purged or each["body"].get("kept"))
    for project in {projects.of(each["body"]["refs"][0]) for each in marked}:
        own = _of(project, aliases)
        if in_use.isdisjoint(project.refs):
            plan.gone.append(project)
            plan.names |= project.spellings | {e["body"].get("name", "").casefold() for e in own}
        else:
            when = max(purged.get(each["id"], "") for each in own)
            older = {e["id"] for e in own if e["time"] <= when and not e["body"].get("kept")}
            own = [each for each in own if each["id"] in purged or each["id"] in older]
            plan.keeping += [_kept(each["body"]) | {"time": each["time"]} for each in own]
        plan.blanking += own
    plan.unnamed = [each for each in plan.blanking if each["id"] not in purged]
    for other in set(projects.all()).difference(plan.gone):
        plan.names -= other.spellings
    return plan


async def _carry_out(service: Service, appender: Appender, plan: _Plan) -> None:
    log = service.log
    # Also if the first names them all: it has this home's other files cleared, even after a crash.
    stones = [_tombstone(plan.blanking)] if plan.unnamed or plan.gone else []
    if plan.gone:
        log.purged_bodies.hold(stones[0]["id"], [{"project_names": sorted(plan.names - {""})}])
        refs = {ref for project in plan.gone for ref in project.refs}
        local = _kept_local(service.home, refs)
        for ref in refs:
            await erasures.rename_origin(log, ref, KEPT_LOCAL if ref in local else "")
    await appender.rewrite(list(map(blanked, plan.blanking)), [*stones, *plan.keeping])


def _kept_local(home: Home, refs: set[str]) -> set[str]:
    try:
        with closing(log_format.open_for_reading(home.log)) as log:
            return Locality(home).local_refs(log)
    except Refused:  # settings that cannot be read may have meant any of them
        return refs


def _of(project: Project, aliases: list[Event]) -> list[Event]:
    return [alias for alias in aliases if alias["body"]["refs"][0] in project.refs]


def _tombstone(aliases: list[Event]) -> Event:
    return new_event(PROJECT_PURGED, {"targets": [alias["id"] for alias in aliases]})


def _kept(body: Body) -> Event:
    return new_event(ALIAS_TYPE, body | {"kept": True})


def mentions(names: Iterable[str]) -> re.Pattern[str]:
    """Any of the names as whole words, however a path or a tool has spelled what joins them."""
    longest_first = sorted(names, key=len, reverse=True)
    words = (re.findall(r"[^\W_]+", name) or [re.escape(name)] for name in longest_first)
    either = "|".join(r"[\W_]+".join(each) for each in words)
    return re.compile(rf"(?<![^\W_])(?:{either})(?![^\W_])", re.IGNORECASE)
