"""Which notes of a vault are indexed. It is kept in the log's marks, so the two never part.

A path is stored as a digest of each of its parts, since a note's name can quote purged text.
"""

from __future__ import annotations

from collections.abc import Collection
from pathlib import PurePath
from typing import TYPE_CHECKING, NamedTuple

import orjson

from engram.store.log import listed
from engram.store.sqlite import IN_LIST
from scanners.keys import fingerprint

if TYPE_CHECKING:
    from engram.service.core import Service


class Entry(NamedTuple):
    thread: str
    identity: str = ""  # of the file, wherever it is moved; empty unless it is indexed
    reading: str = ""  # of the file's state and the settings it was read under; empty once gone
    dropped: int = 0  # characters, after a private tag that is never closed


class Ledger:
    def __init__(self, service: Service, root: str) -> None:
        self._service = service
        self._root = root
        self._prefix = f"vault:{fingerprint(root)}/"

    def name_of(self, path: str) -> str:
        """A folder's name is the start of the names of all that it holds."""
        parts = PurePath(path.removeprefix(self._root).lstrip("/")).parts
        return self._prefix + "".join(f"{fingerprint(part)}/" for part in parts)

    async def entries(self) -> dict[str, Entry]:
        found = await self._service.log.rows(
            "SELECT name, value FROM marks WHERE name BETWEEN ?1 AND ?1 || 'z'", self._prefix
        )
        return {name: Entry(*orjson.loads(value)) for name, value in found}

    async def put(self, entries: dict[str, Entry]) -> None:
        await self._change(
            "INSERT OR REPLACE INTO marks SELECT value ->> 0, value -> 1 FROM json_each(?)",
            [(name, list(entry)) for name, entry in entries.items()],
        )

    async def remove(self, names: Collection[str]) -> None:
        await self._change(f"DELETE FROM marks WHERE name {IN_LIST}", names)

    async def _change(self, sql: str, values: Collection[object]) -> None:
        if values:
            async with self._service.writer.exclusive():
                await self._service.log.rows(sql, listed(values))
