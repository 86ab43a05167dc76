"""Keeping the home's copy of each confirmed skill, and of nothing else, in step with the log."""

from __future__ import annotations

import asyncio
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from buffer import durable
from buffer.api.skills import WriteSkills, WrittenOut
from buffer.errors import Refused
from buffer.home import Home
from buffer.records import Memory
from engram.features.skills import links, package
from engram.features.skills.queries import confirmed
from engram.service.registry import Erasure, eraser, job, operation

if TYPE_CHECKING:
    from engram.service.core import Service


@dataclass
class _Progress:
    position: int = 0
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


_PROGRESS: WeakKeyDictionary[Service, _Progress] = WeakKeyDictionary()


@job("writing out skills", every_seconds=5)
async def follow(service: Service) -> None:
    """With skills, also while the log is still: one may expire, or its copy be changed."""
    seen = _PROGRESS.setdefault(service, _Progress()).position
    if seen != service.log.position or links.names(service.home):
        await _write_out(service)


@operation(WriteSkills)
async def write_now(service: Service, _: WriteSkills) -> WrittenOut:
    await service.catch_up(index=False)
    return {"notices": await _write_out(service)}


@eraser
async def erase(service: Service, _: Erasure) -> None:
    if links.copies(service.home).exists():
        await _write_out(service)


async def _write_out(service: Service) -> list[str]:
    progress = _PROGRESS.setdefault(service, _Progress())
    async with progress.lock:
        position = service.log.position
        notices = await asyncio.to_thread(_write, service.home, await service.read_whole(confirmed))
        progress.position = position
    return notices


def _write(home: Home, skills: list[Memory]) -> list[str]:
    wanted: dict[str, package.Files] = {}
    notices = []
    for skill in skills:
        try:
            wanted.setdefault(
                skill["data"]["skill"], package.files_of(skill["text"], skill["data"])
            )
        except Refused as error:
            notices.append(f"Skill {skill['id'][:8]} is not installed: {error}.")
    for folder in links.copies(home).glob("*/"):
        if wanted.get(folder.name) != _held(folder):
            shutil.rmtree(folder)
    for name, files in wanted.items():
        if not (folder := links.copies(home) / name).exists():
            for path, (text, executable) in reversed(files.items()):  # SKILL.md last
                durable.write_file(
                    str(folder / path), text.encode(), 0o500 if executable else 0o400
                )
    return notices + links.relink(home)


def _held(folder: Path) -> package.Files:
    return {
        path.relative_to(folder).as_posix(): (
            path.read_bytes().decode(errors="replace"),
            bool(path.stat().st_mode & 0o100),
        )
        for path in folder.rglob("*")
        if path.is_file() and path.parent.name != "__pycache__"
    }
