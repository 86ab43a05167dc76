"""What a purge has blanked in the log, kept until every other file has been cleared of it.

It is on disk, because after a crash nothing else could tell which text to look for.
"""

from __future__ import annotations

import logging
import os
from collections.abc import Collection, Iterator
from pathlib import Path

import orjson

from buffer import durable, spool
from buffer.records import Body


class PurgedBodies:
    """One file for each commit, named after a tombstone in it."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._held: dict[str, list[Body]] = {}

    def __iter__(self) -> Iterator[Body]:
        return iter([body for bodies in self._held.values() for body in bodies])

    def names(self) -> list[str]:
        return [os.path.basename(path) for path in spool.files_in(self._folder)]

    def load(self, committed: Collection[str]) -> None:
        """A file whose tombstone never reached the log is dropped."""
        self.release([name for name in self.names() if name not in committed])
        for name in committed:
            try:
                self._held[name] = orjson.loads(Path(self._folder, name).read_bytes())
            except orjson.JSONDecodeError:  # it must not stop the log from opening
                logging.getLogger("engram").warning(
                    "%s is damaged, so that purge may miss cycle values and traces",
                    Path(self._folder, name),
                )
                self._held[name] = []

    def hold(self, tombstone: str, bodies: list[Body]) -> None:
        durable.write_file(os.path.join(self._folder, tombstone), orjson.dumps(bodies))
        self._held[tombstone] = bodies

    def release(self, names: Collection[str]) -> None:
        for name in names:
            durable.remove(os.path.join(self._folder, name))
            self._held.pop(name, None)
        if names:
            durable.sync_folder(self._folder)
