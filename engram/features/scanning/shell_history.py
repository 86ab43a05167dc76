"""A command that reaches Engram by two roads, the hook and a history file, is one memory."""

from __future__ import annotations

import asyncio
import time
from collections import defaultdict
from typing import TYPE_CHECKING

from buffer import clock, durable, state_file
from buffer.api.scanning import Erased, Known, ScanCommands, ScanSettle
from buffer.api.upkeep import FinishErasing
from buffer.caller import CONFIRMED
from buffer.events import key_id, new_event
from buffer.records import Event, Foreign
from engram.index import captured
from engram.index.schema import NEVER
from engram.recall.reader import Reader
from engram.service.registry import Erasure, before, eraser, job, operation
from engram.service.target import lineage_of
from engram.store.purged_commands import (
    SAME_SECONDS,
    PurgedCommands,
    any_purged,
    command_tombstone,
    text_key,
)
from scanners.report import PUT_AWAY
from scanners.sources import SHELLS

if TYPE_CHECKING:
    from engram.service.core import Service

RECORDED = "recorded by the hook or another shell"
_LONGEST_RUN = 7 * 86_400


@operation(ScanCommands)
async def scan_commands(service: Service, request: ScanCommands) -> Known:
    """Which lines of one history were recorded some other way, or purged, and the reason for each.

    Forgotten records count, so that they stay away. A line with no time matches any time. One with
    the same key is left to admission, since it may have more to say.
    """
    if not (commands := request.commands):
        return {"known": {}}
    await service.catch_up()
    await _note_what_is_purged(service)

    def known(reader: Reader) -> dict[str, str]:
        purges, times = PurgedCommands(reader.log), defaultdict(list)
        # What the log has of a command, or had, lacks the secrets that were redacted.
        typed = [each["text"] for each in commands]
        stored = dict(zip(typed, service.home.without_redacted(typed), strict=True))
        since = min(each["at"] or 0 for each in commands) - SAME_SECONDS
        until = max(each["at"] or NEVER for each in commands) + SAME_SECONDS
        for run in captured.runs(reader.db, since, until, stored.values()):
            if run.source != commands[0]["source"]:
                times[run.text].append((run.key, run.at))
        reasons = {}
        for each in commands:
            text, ran = each["text"], each["at"]
            if purges.keep_out(text, ran) or purges.keep_out(stored[text], ran):
                reasons[each["id"]] = PUT_AWAY
            elif _is_among(ran, [at for key, at in times[stored[text]] if key != each["key"]]):
                reasons[each["id"]] = RECORDED
        return reasons

    return {"known": await service.indexer.read(known)}


@operation(ScanSettle)
async def erase_doubles(service: Service, request: ScanSettle) -> Erased:
    """A history may list a command as it starts, and the hook records it only when it ends."""

    def doubles(reader: Reader) -> list[Event]:
        runs = captured.runs(reader.db, time.time() - _LONGEST_RUN)
        hooked = defaultdict(list)
        for run in runs:
            if run.source not in SHELLS:
                hooked[run.text].append(run.at)
        return [
            new_event("purged", {"memory": run.memory, "targets": [run.id], "twice": True})
            for run in runs
            if run.source in SHELLS and _is_among(run.at, hooked[run.text])
        ]

    await service.catch_up()
    await _append(service, tombstones := await service.indexer.read(doubles))
    return {"erased": len(tombstones)}


def _is_among(at: float | None, times: list[float]) -> bool:
    return any(not at or abs(at - other) <= SAME_SECONDS for other in times)


@eraser
async def keep_out_purged_commands(service: Service, _: Erasure) -> None:
    await _note_what_is_purged(service)
    await purge_scanned_runs(service)


@before(FinishErasing)
async def purge_scanned_runs(service: Service) -> None:
    """A home may have scanned a command before it heard of the purge."""

    def covered(reader: Reader) -> list[Event]:
        if not (purges := PurgedCommands(reader.log)):
            return []
        scanned = captured.commands_from(reader.db, SHELLS)
        memories = {each["memory"] for each in scanned if purges.cover(each)}
        return [
            new_event("purged", {"memory": memory, "targets": [*lineage.versions], "whole": True})
            for memory in memories
            if not (lineage := lineage_of(reader, memory)).purged
            and all(version.trust != CONFIRMED for version in lineage.versions.values())
        ]

    if not await any_purged(service.log):
        return
    await asyncio.shield(service.indexer.worker.request())
    if tombstones := await service.indexer.read(covered):
        await _append(service, tombstones)
        service.eraser.request()


async def _note_what_is_purged(service: Service) -> None:
    """The log holds the bodies on disk until every eraser has run, also across a crash."""
    if commands := [body for body in service.log.purged_bodies if body.get("kind") == "command"]:
        new = await service.indexer.read(
            lambda reader: PurgedCommands(reader.log).lacking(commands)
        )
        await _append(service, new)


@before(ScanCommands)
@job("moving purged commands to the log", every_seconds=86_400)
async def move_to_the_log(service: Service) -> None:
    """Version 1 kept them in a file: for each command's checksum, when it was purged."""

    def as_tombstones(stored: Foreign) -> list[Event]:
        keys = defaultdict(list)
        for crc, purged in dict(stored["commands"]).items():
            keys[clock.stamp(int(purged) + 1)].append(text_key(crc))
        return [
            command_tombstone(each) | {"id": key_id(stamp, str(sorted(each))), "time": stamp}
            for stamp, each in keys.items()
        ]

    path = service.home.path("scans", "purged-commands.json")
    if (purges := state_file.read(path, as_tombstones, "remove it")) is not None:
        await _append(service, purges)
        durable.remove(path)


async def _append(service: Service, tombstones: list[Event]) -> None:
    if tombstones:
        async with service.writer.exclusive() as appender:
            await appender.append(tombstones)
