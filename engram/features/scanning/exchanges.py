"""An exchange that a scan now cuts differently doubles nothing, and brings nothing back."""

from __future__ import annotations

from typing import TYPE_CHECKING

from buffer.api.scanning import Erased, PutAway, Retired, ScanAbsorb, ScanPutAway, ScanRetire
from buffer.caller import CONFIRMED
from buffer.events import key_id, new_event
from engram.index import captured
from engram.service.documents import retirement
from engram.service.registry import operation
from engram.store import memory_ids
from engram.store.lineage import CURRENT, Lineage, fold

if TYPE_CHECKING:
    from engram.service.core import Service


@operation(ScanPutAway)
async def put_away(service: Service, request: ScanPutAway) -> PutAway:
    hidden = await service.read_whole(lambda reader: captured.hidden_exchanges(reader.db))
    return {"memories": [*hidden, *await memory_ids.purged(service.log)]}


@operation(ScanAbsorb)
async def absorb(service: Service, request: ScanAbsorb) -> Erased:
    """The double is erased, not hidden, so that a purge of the exchange leaves no copy."""
    into = {key_id(None, key): key_id(None, whole) for key, whole in request.keys.items()}
    async with service.writer.exclusive() as appender:
        doubles = await service.log.events_of(into)
        wholes = await service.log.events_of({into[memory] for memory in doubles})
        tombstones = [
            new_event(
                "purged",
                {
                    "memory": memory,
                    "targets": [*double.versions],
                    "twice": True,
                    "newer": [into[memory]],
                },
            )
            for memory, events in doubles.items()
            if _is_only_scanned(double := fold(events))
            and _is_only_scanned(fold(wholes.get(into[memory], [])))
        ]
        if tombstones:
            await appender.append(tombstones)
    return {"erased": len(tombstones)}


@operation(ScanRetire)
async def retire(service: Service, request: ScanRetire) -> Retired:
    async with service.writer.exclusive() as appender:
        parts = await service.log.events_of({key_id(None, key) for key in request.keys})
        events = [
            event
            for memory, its_events in parts.items()
            if _is_only_scanned(part := fold(its_events))
            for event in retirement(memory, part)
        ]
        if events:
            await appender.append(events)
    return {"retired": len(events)}


def _is_only_scanned(lineage: Lineage) -> bool:
    return bool(lineage.in_state(CURRENT)) and all(
        version.trust != CONFIRMED and version.body.get("kind") == "exchange"
        for version in lineage.versions.values()
    )
