"""Whether the files that a note is about are still as they were when it was written."""

from __future__ import annotations

import os

from buffer.kinds import DELIBERATE_KINDS
from buffer.project import find_repository
from engram.store import sqlite

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from buffer.api.request import Request
    from buffer.records import Memory
    from engram.recall.reader import Reader

_LEAST_IN_COMMON = 0.5
_MOST_FILES = 20
_LAST_FOLDER = (
    "SELECT at, document ->> '$.data.cwd' FROM versions INDEXED BY versions_project "
    "CROSS JOIN documents USING (seq) WHERE project = ? AND kind = ? ORDER BY at DESC LIMIT 1"
)


def mark_changed_files(
    memories: Iterable[Memory], request: Request[object], reader: Reader
) -> None:
    """Puts `file_changes` in place of `sketches`. It judges by the caller's checkout.

    A person who has none, as on the page, is told of the one that was last worked in.
    """
    roots: dict[str | None, str] = {}
    notes = [each for each in memories if each["kind"] in DELIBERATE_KINDS and each["data"]]
    for note in notes:
        sketches = note["data"].get("sketches")
        note["data"] = {name: value for name, value in note["data"].items() if name != "sketches"}
        files, project = note["data"].get("files"), note["project"]
        if not (isinstance(files, list) and (request.cwd or request.caller.person)):
            continue
        if project not in roots:
            folders = [request.cwd] if request.cwd else _folders_of(project, reader)
            roots[project] = _checkout(project, folders, reader)
        root = roots[project]
        changes = {
            name: change
            for name in map(str, files[:_MOST_FILES])
            if (change := _change(os.path.join(root, name), _sketch_of(name, sketches), root))
        }
        if changes:
            note["file_changes"] = changes


def _folders_of(name: str | None, reader: Reader) -> list[str]:
    refs = [ref for each in reader.projects.all() if each.name == name for ref in each.stored_refs]
    worked_in = [
        row
        for ref in refs
        for kind in ("command", "exchange")
        for row in sqlite.rows(reader.db, _LAST_FOLDER, ref, kind)
        if isinstance(row[1], str)
    ]
    own = [os.path.dirname(ref.split(":", 2)[-1]) for ref in refs if ref.startswith("dir:")]
    folders = [*(folder for _, folder in sorted(worked_in, reverse=True)), *own]
    return [each for each in folders if os.path.isabs(each) and os.path.isdir(each)]


def _checkout(name: str | None, folders: list[str], reader: Reader) -> str:
    for repository in filter(None, map(find_repository, folders)):
        if (project := reader.projects.at(repository.place())) and project.name == name:
            return repository.root
    return ""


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
