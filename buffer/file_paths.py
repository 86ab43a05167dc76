"""The files that a memory concerns: where a typed path leads, and a sketch of what lay there."""

from __future__ import annotations

import os
import zlib

from buffer.capture import readable
from buffer.project import find_repository

TYPE_CHECKING = False
if TYPE_CHECKING:
    from buffer.records import Data

SKETCH_SIZE = 32
_BYTES_SKETCHED = 1 << 20
_MOST_SKETCHED = 20


def located(typed: str, folder: str) -> str:
    """Absolute, unless nothing says where it lies. A path from the repository's top serves too."""
    path = os.path.expanduser(typed)
    repository = find_repository(folder)
    near = os.path.join(folder, path)
    either = [near, os.path.join(repository.root, path)] if repository else [near]
    found = next(filter(os.path.lexists, either), near if repository else path)
    parent, name = os.path.split(os.path.normpath(found))
    return readable(
        os.path.join(os.path.realpath(parent) if os.path.isabs(found) else parent, name)
    )


def anchored(data: Data, folder: str) -> Data:
    """`files` from the top of the repository, as every clone knows them, and their `sketches`."""
    repository = find_repository(folder)
    paths = [located(str(each), folder) for each in data["files"]]
    files = [path.removeprefix(f"{repository.root}/") if repository else path for path in paths]
    sketches = [
        [name, sketch(path)]
        for name, path in zip(files[:_MOST_SKETCHED], paths, strict=False)
        if os.path.exists(path)
    ]
    return data | {"files": files} | ({"sketches": sketches} if sketches or repository else {})


def sketch(path: str) -> list[int]:
    """A fair sample of its lines, as checksums too short to give any away. Empty if unreadable."""
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return []
    with open(path, "rb") as file:
        lines = filter(None, map(bytes.strip, file.read(_BYTES_SKETCHED).splitlines()))
    return sorted({zlib.crc32(line) & 0xFFFF for line in lines})[:SKETCH_SIZE]
