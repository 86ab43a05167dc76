"""Making or taking back a set of edits: first in memory, then on disk."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path
from typing import Literal, TypedDict

from buffer import durable, policy, state_file
from buffer.errors import Refused
from buffer.home import Home
from buffer.records import Foreign
from engram.agents.documents import Document, WrongShape
from engram.agents.edits import Edit, Link, Withheld
from engram.agents.jsonc import Keys
from engram.agents.wiring import Steps


class Step(TypedDict):
    target: str
    part: str
    path: str
    status: Literal["changed", "withdrawn", "unchanged", "skipped", "failed"]
    why: str | None  # it was skipped, or failed


class Plan:
    """A file with a fault is left wholly alone, and the others go ahead."""

    def __init__(self, home: Home, *, removing: bool, from_nothing: bool = False) -> None:
        self._ledger_path = Path(home.path("agents", "installed.json"))
        self._removing, self._from_nothing = removing, from_nothing
        self._ledger = _read_ledger(self._ledger_path)
        self._documents: dict[Path, Document] = {}  # by real path, since two may be one file
        self._links: dict[Path, Link] = {}
        self._faults: dict[Path, str] = {}
        self._steps: list[tuple[Step, Path]] = []

    def add(self, target: str, steps: Steps) -> None:
        for part, step in reversed(steps) if self._removing else steps:
            row = Step(target=target, part=part, path=str(step.path), status="unchanged", why=None)
            try:
                if self._link(step) if isinstance(step, Link) else self._edit(step):
                    row["status"] = "withdrawn" if isinstance(step, Withheld) else "changed"
            except (Refused, OSError) as error:
                if isinstance(error, WrongShape) and (
                    self._removing or part in ("allowlist", "skill")
                ):
                    row |= {"status": "skipped", "why": str(error)}
                else:
                    self._faults[_identity(step)] = _cause(error)
            self._steps.append((row, _identity(step)))

    def rows(self) -> list[Step]:
        return [
            row | {"status": "failed", "why": self._faults[file]} if file in self._faults else row
            for row, file in self._steps
        ]

    def diff(self) -> str:
        """Masked, since the lines around a change may hold another server's key."""
        verb = "unlink" if self._removing else "link"
        links = [f"{verb} {link.path} -> {link.target}" for link in self._links.values()]
        diffs = [policy.mask(each.diff())[0] for each in self._changed().values()]
        return "\n".join([*diffs, *links])

    def snippets(self) -> dict[str, str]:
        links = {str(link.path): f"a link to {link.target}" for link in self._links.values()}
        return {str(each.path): each.text or "" for each in self._changed().values()} | links

    def commit(self) -> None:
        changes: dict[Path, Document | Link] = {**self._changed(), **self._links}
        for file, change in changes.items():
            try:
                self._commit(file, change)
            except (Refused, OSError) as error:
                self._faults[file] = _cause(error)

    def _commit(self, file: Path, change: Document | Link) -> None:
        for folder in change.path.parents:
            if not os.path.lexists(folder):
                self._ledger[str(folder)] = {()}
        before = dict(self._ledger)
        if isinstance(change, Document):
            # Recorded first, so that a crash cannot leave entries that uninstall would not know.
            self._write_ledger({str(file): change.added | before.get(str(file), set())})
            change.save()
            self._write_ledger({str(file): set() if change.text is None else change.added})
        elif self._removing:
            change.path.unlink()
        else:
            self._write_ledger({})
            durable.make_folder(str(change.path.parent))
            change.path.unlink(missing_ok=True)
            change.path.symlink_to(change.target)
        if self._removing:
            self._remove_empty_folders(change.path)

    def _remove_empty_folders(self, path: Path) -> None:
        with suppress(OSError):  # one that is not empty
            for folder in path.parents:
                if str(folder) not in self._ledger:
                    break
                folder.rmdir()
                self._write_ledger({str(folder): set()})

    def _edit(self, edit: Edit) -> bool:
        file = _identity(edit)
        if file not in self._documents:
            added = set(self._ledger.get(str(file), ()))
            self._documents[file] = Document(edit.path, added, unread=self._from_nothing)
        document = self._documents[file]
        before = document.text
        if not self._removing:
            edit.apply(document)
            if before is None and document.text is not None:
                document.added.add(())
        elif before is not None:
            edit.undo(document)
            if () in document.added and (document.text or "").strip() in ("", "{}"):
                document.text = None
        return document.text != before

    def _link(self, link: Link) -> bool:
        present = link.path.readlink() if link.path.is_symlink() else None
        ours = present is not None and present.parts[-3:] == link.target.parts[-3:]
        if os.path.lexists(link.path) and not ours and not self._from_nothing:
            raise WrongShape("something else has that name")
        if needed := self._from_nothing or (ours if self._removing else present != link.target):
            self._links[link.path] = link
        return needed

    def _changed(self) -> dict[Path, Document]:
        documents = self._documents.items()
        return {file: each for file, each in documents if each.changed and file not in self._faults}

    def _write_ledger(self, changes: dict[str, set[Keys]]) -> None:
        self._ledger = {path: added for path, added in (self._ledger | changes).items() if added}
        listed = {path: sorted(added, key=str) for path, added in self._ledger.items()}
        state_file.write(str(self._ledger_path), {"added": listed})


def _read_ledger(path: Path) -> dict[str, set[Keys]]:
    def by_file(stored: Foreign) -> dict[str, set[Keys]]:
        return {file: set(map(tuple, added)) for file, added in dict(stored["added"]).items()}

    return state_file.read(str(path), by_file, "remove it and run this again") or {}


def _identity(step: Edit | Link) -> Path:
    return step.path if isinstance(step, Link) else Path(os.path.realpath(step.path))


def _cause(error: Exception) -> str:
    return error.strerror or str(error) if isinstance(error, OSError) else str(error)
