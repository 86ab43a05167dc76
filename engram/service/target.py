"""The memory that a request names, by `id` or as the `last` one written."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

from buffer import clock
from buffer.api.request import Naming
from buffer.errors import NotFound, Refused
from buffer.events import id_prefix
from buffer.records import Memory
from engram.index.memory import memory_of
from engram.recall import held
from engram.recall.reader import Reader
from engram.store import picking, rewrites
from engram.store.lineage import CURRENT, ERASED, FORGOTTEN, REPLACED, Lineage, Version, fold
from engram.store.projects import Projects

if TYPE_CHECKING:
    from engram.service.core import Service


@dataclass
class Target:
    memory: str
    lineage: Lineage
    named: Version

    def version(self) -> Version:
        """The named version, or the one that has taken its place."""
        if self.lineage.purged:
            raise NotFound(f"memory {self.named.id[:8]} was purged")
        heads = self.lineage.in_state(CURRENT) or self.lineage.in_state(FORGOTTEN, ERASED)
        version = heads[-1] if heads and self.named.state in (REPLACED, ERASED) else self.named
        if version.state == ERASED or version.expired(clock.now()):
            raise NotFound(f"memory {self.named.id[:8]} has expired")
        return version


async def target_of(service: Service, naming: Naming, state: str = CURRENT) -> Target:
    await service.catch_up()
    return await service.indexer.read(lambda reader: find_target(reader, naming, state))


def find_target(reader: Reader, naming: Naming, state: str = CURRENT) -> Target:
    """`state` says which memories count for `last`."""
    if not (naming.id or naming.last):
        raise Refused("the id is empty")
    # Captures go on in the background, so `last` means the last thing written on purpose.
    prefix = held.last_deliberate(reader, state) if naming.last else id_prefix(naming.id)
    if prefix is None:
        raise NotFound(f"there is no {state} memory that was written on purpose")
    version, memory = picking.find(reader.log, prefix)
    lineage = lineage_of(reader, memory)
    return Target(memory, lineage, lineage.versions[version])


def lineage_of(reader: Reader, memory: str) -> Lineage:
    return fold(rewrites.events_of(reader.log, [memory]))


def shown(version: Version, projects: Projects) -> Memory:
    document = memory_of(version.event)
    document["project"] = projects.name_of(document["project"])
    return cast(Memory, {**document, "trust": version.trust, "state": version.state})
