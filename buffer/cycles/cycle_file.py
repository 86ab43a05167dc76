"""One cycle on disk: a header line, then a line a write, then a closing line once it has ended."""

from __future__ import annotations

import fcntl
import mmap
import os

from buffer import durable, wire
from buffer.errors import Refused
from buffer.typed import TypedDict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

CYCLE_VERSION = 1


class Line(TypedDict, total=False):
    """The header has `cycle`, `name` and `ttl`; a write `key`, `step` and, till purged, `value`."""

    at: float
    cycle: int
    name: str
    ttl: float
    key: str
    step: str
    value: Any
    ended: bool


class CycleFile:
    """Locked from its opening to the end of its `with` block. Raises `FileNotFoundError`.

    Lines are searched from the end, so reading one key does not cost the size of the others.
    """

    def __init__(self, path: str, *, writing: bool = False) -> None:
        self.path = path
        self._descriptor = _open_locked(path, writing)
        try:
            self._content = mmap.mmap(self._descriptor, 0, access=mmap.ACCESS_READ)
        except ValueError as error:
            os.close(self._descriptor)
            raise Refused(f"{path} is damaged: it is empty") from error
        # A writer that died mid-line was never acknowledged, so that line does not count.
        self._size = self._content.rfind(b"\n") + 1

    def __enter__(self) -> CycleFile:
        return self

    def __exit__(self, *_: object) -> None:
        self._content.close()
        os.close(self._descriptor)

    def header(self) -> Line:
        header = self._line_at(0)
        if header.get("cycle") != CYCLE_VERSION or not {"name", "ttl"} <= header.keys():
            raise Refused(f"{self.path} is damaged, or was written by a newer Engram")
        return header

    def last(self) -> Line:
        return self._line_at(self._content.rfind(b"\n", 0, self._size - 1) + 1)

    def newest(self, key: str) -> Line | None:
        start = self._content.rfind(b"\n" + encode({"key": key})[:-2] + b",", 0, self._size)
        return None if start < 0 else self._line_at(start + 1)

    def lines(self) -> list[Line]:
        return [self._parse(line) for line in self._content[: self._size].split(b"\n")[:-1]]

    def append(self, line: Line) -> None:
        os.ftruncate(self._descriptor, self._size)
        with open(self._descriptor, "ab", closefd=False) as file:
            file.write(encode(line))
        durable.sync(self._descriptor)

    def _line_at(self, start: int) -> Line:
        return self._parse(self._content[start : self._content.find(b"\n", start)])

    def _parse(self, line: bytes) -> Line:
        try:
            parsed: Line = wire.loads(line)
            float(parsed["at"])
        except (ValueError, KeyError, TypeError) as error:
            raise Refused(f"{self.path} is damaged; remove it") from error
        return parsed


def write(path: str, lines: Iterable[Line]) -> None:
    durable.write_file(path, map(encode, lines))


def encode(line: Line) -> bytes:
    return f"{wire.dumps(line)}\n".encode()


def _open_locked(path: str, writing: bool) -> int:
    """The file may be archived or rewritten while this waits for its lock."""
    while True:
        descriptor = os.open(path, os.O_RDWR | os.O_APPEND if writing else os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX if writing else fcntl.LOCK_SH)
            if os.path.samestat(os.fstat(descriptor), os.stat(path)):
                return descriptor
        except BaseException:
            os.close(descriptor)
            raise
        os.close(descriptor)
