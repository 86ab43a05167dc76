"""Other programs' files: finding them, telling that they changed, and reading them as they grow."""

from __future__ import annotations

import glob
import json
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import IO, Any

import orjson

from buffer.errors import Refused
from buffer.records import Foreign
from scanners.records import Cursor, Record, Unit

Reader = Callable[[str, Cursor], Iterable[Record]]

LARGEST_WHOLE_FILE = 64 << 20
_LONG_LINE = 4 << 20
_LONGEST_LINE = 32 << 20
_CHECKED_BYTES = 2048
_INLINE_IMAGE = re.compile(rb"(?<![A-Za-z0-9+/])([A-Za-z0-9+/]{8})[A-Za-z0-9+/]{4096,}")


def matching(root: str, *patterns: str) -> list[str]:
    """The paths under `root` that match. A root that exists must be readable.

    Folders on the way that cannot be listed come last, so that reading them reports the failure.
    """
    if not os.path.isdir(root):
        return []
    os.scandir(root).close()
    found = (glob.iglob(each, root_dir=root, recursive=True) for each in patterns)
    above = {each[: slash.end()] for each in patterns for slash in re.finditer("/", each)}
    folders = (name for each in above for name in glob.iglob(each, root_dir=root, recursive=True))
    closed = {name for name in folders if not os.access(f"{root}/{name}", os.R_OK | os.X_OK)}
    return [f"{root}/{name}" for names in (*found, closed) for name in sorted(names)]


def units(
    paths: Iterable[str], read: Reader, *, rank: int = 0, wal: bool = False, delay: float = 0
) -> Iterator[Unit]:
    """A unit for each file that exists. With `wal`, a change may show only in SQLite's journal."""
    for path in paths:
        try:
            found = os.stat(path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        stamp = f"{found.st_ino}:{found.st_size}:{found.st_mtime_ns}"
        stamp += stamp_of(f"{path}-wal") if wal else ""
        yield Unit(path, stamp, partial(read, path), found.st_mtime, delay=delay, rank=rank)


def stamp_of(path: str) -> str:
    try:
        found = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return ""
    return f" {found.st_size}:{found.st_mtime_ns}"


def parse(data: bytes | str | None) -> Any:
    """JSON, or None if it is not."""
    try:
        return orjson.loads(data or b"")
    except orjson.JSONDecodeError:
        pass
    try:  # JavaScript writes half an emoji where it cuts a string, which orjson refuses
        return json.loads(data or b"")
    except (ValueError, RecursionError):
        return None


def whole_json(path: str) -> Any:
    return parse(_whole(path))


def whole_text(path: str) -> str:
    return _whole(path).decode("utf-8-sig", errors="replace").replace("\r\n", "\n")


def _whole(path: str) -> bytes:
    if os.path.getsize(path) > LARGEST_WHOLE_FILE:
        raise Refused(f"it is over the limit of {LARGEST_WHOLE_FILE >> 20} MiB")
    with open(path, "rb") as file:
        return file.read()


def side_file(path: str) -> Foreign:
    """A small file of settings beside a history, which may well be missing."""
    found = whole_json(path) if os.path.isfile(path) else None
    return found if isinstance(found, dict) else {}


def is_lines(path: str) -> bool:
    return path.lower().endswith(".jsonl")


def json_lines(file: IO[bytes]) -> Iterator[tuple[int, Any]]:
    """Each line's offset and value, which is None if it is broken. A line cut short is left."""
    offset = file.tell()
    while line := file.readline(_LONG_LINE):
        start, offset = offset, offset + len(line)
        if len(line) == _LONG_LINE and not line.endswith(b"\n"):
            line = _rest_without_images(line, file)
            offset = file.tell()
        value = parse(line)
        if value is not None or (line.endswith(b"\n") and not line.isspace()):
            yield start, value


def all_lines(path: str) -> Iterator[Any]:
    with open(path, "rb") as file:
        for _, value in json_lines(file):
            yield value


def new_lines(path: str, cursor: Cursor, context: Foreign) -> Iterator[Any]:
    """The lines of a chat from its last request on, if the file only grew, and else all of them.

    `context` is what the reader learnt from earlier lines. It is kept with the cursor.
    """
    if path.endswith(".zst"):
        cursor.position, cursor.repeats = {}, {}
        with decompressed(path) as file:
            yield from (value for _, value in json_lines(file))
        return
    with open(path, "rb") as file:
        size = os.fstat(file.fileno()).st_size
        if not resume(file, cursor):
            cursor.repeats = {}
        context.update(cursor.position.get("context", {}))
        for offset, value in json_lines(file):
            cursor.here = {"offset": offset, "context": dict(context)}
            yield value
        mark(file, cursor, cursor.position.get("offset", 0), size)


def resume(file: IO[bytes], cursor: Cursor) -> bool:
    """Seek to the cursor if the file has grown and what came before is as it was."""
    position = cursor.position
    if "check" in position and position["size"] < os.fstat(file.fileno()).st_size:  # noqa: SIM102
        if _check(file, position["offset"], position["size"]) == position["check"]:
            file.seek(position["offset"])
            return True
    cursor.position = {}
    return False


def mark(file: IO[bytes], cursor: Cursor, offset: int, size: int) -> None:
    cursor.position |= {"offset": offset, "size": size, "check": _check(file, offset, size)}


def _check(file: IO[bytes], offset: int, size: int) -> int:
    check = os.fstat(file.fileno()).st_ino & 0xFFFFFFFF
    for end in (min(_CHECKED_BYTES, size), offset, size):
        start = max(end - _CHECKED_BYTES, 0)
        check = zlib.crc32(os.pread(file.fileno(), end - start, start), check)
    return check


def _rest_without_images(piece: bytes, file: IO[bytes]) -> bytes:
    kept = bytearray()
    while piece:
        if len(kept) < _LONGEST_LINE:
            kept += _INLINE_IMAGE.sub(rb"\1", piece)
        if piece.endswith(b"\n"):
            return bytes(kept) if len(kept) < _LONGEST_LINE else b"too long\n"
        piece = file.readline(_LONG_LINE)
    return bytes(kept)


def decompressed(path: str | IO[bytes]) -> IO[bytes]:
    import io

    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return io.BufferedReader(zstd.ZstdFile(path), 1 << 20)
