"""Whether the files that a note is about are still as they were when it was written."""

from __future__ import annotations

import os

from buffer.kinds import DELIBERATE_KINDS
from buffer.project import find_repository

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from buffer.api.request import Request
    from buffer.records import Memory
    from engram.store.projects import Projects

_LEAST_IN_COMMON = 0.5
_MOST_FILES = 20


def mark_changed_files(
    memories: Iterable[Memory], request: Request[object], projects: Projects
) -> None:
    """Puts `file_changes` in place of `sketches`. It judges by the caller's checkout."""
    notes = [each for each in memories if each["kind"] in DELIBERATE_KINDS and each["data"]]
    for note in notes:
        sketches = note["data"].get("sketches")
        note["data"] = {name: value for name, value in note["data"].items() if name != "sketches"}
        if not (request.cwd and isinstance(files := note["data"].get("files"), list)):
            continue
        repository = find_repository(request.cwd)
        project = repository and projects.at(repository.place())
        root = repository.root if repository and project and project.name == note["project"] else ""
        changes = {
            name: change
            for name in map(str, files[:_MOST_FILES])
            if (change := _change(os.path.join(root, name), _sketch_of(name, sketches), root))
        }
        if changes:
            note["file_changes"] = changes


def _sketch_of(name: str, sketches: object) -> set[int] | None:
    """None if the file was not there then. Empty if nobody looked."""
    if not isinstance(sketches, list):
        return set()
    for each in sketches:
        match each:
            case [path, list(checksums)] if path == name:
                return {number for number in checksums if isinstance(number, int)}
    return None


def _change(path: str, then: set[int] | None, root: str) -> str | None:
    from buffer.file_paths import SKETCH_SIZE, sketch

    if then is None or not os.path.isabs(path):
        return None
    if not os.path.lexists(path):  # or it is another machine's, if its folder is missing too
        ours = (root and path.startswith(f"{root}/")) or os.path.isdir(os.path.dirname(path))
        return "is gone" if ours else None
    if not then or not os.access(path, os.R_OK):
        return None
    now = set(sketch(path))
    # Each sketch is complete up to its last checksum, so the two compare below the lower of those.
    reach = min((max(each) for each in (then, now) if len(each) == SKETCH_SIZE), default=0xFFFF)
    then, now = ({number for number in each if number <= reach} for each in (then, now))
    kept = len(then & now) / max(len(then), len(now))
    return "has changed much" if kept < _LEAST_IN_COMMON else None
