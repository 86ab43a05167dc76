"""Which notes of a vault are indexed. It is kept in the log's marks, so the two never part.

A path is stored as a digest of each of its parts, since a note's name can quote purged text.
"""

from __future__ import annotations

from collections.abc import Collection
from pathlib import PurePath
from typing import TYPE_CHECKING, NamedTuple

import orjson

from engram.store import marks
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
        found = await marks.starting_with(self._service.log, self._prefix)
        return {name: Entry(*orjson.loads(value)) for name, value in found.items()}

    async def put(self, entries: dict[str, Entry], *, instead_of: Collection[str] = ()) -> None:
        async with self._service.writer.exclusive():
            await marks.remove(self._service.log, instead_of)
            await marks.put(self._service.log, {name: [*each] for name, each in entries.items()})
