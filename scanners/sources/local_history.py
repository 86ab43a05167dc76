"""Local History of VS Code and its forks: a full copy of a file for each save."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

from buffer.phrases import plural
from buffer.policy.private import drop_private
from buffer.project import find_repository
from buffer.records import Foreign
from scanners import files, wording
from scanners.keys import fingerprint
from scanners.machine import VS_CODES, Machine, path_of
from scanners.records import EXCLUDED, Cursor, Fields, Item, Position, Record, Skip, Unit, each

_BURST_GAP_MILLISECONDS = 5 * 60 * 1000
_DAY_MILLISECONDS = 86_400_000
_LARGEST_COPY = 2 << 20
_MOST_NAMES = 6
_DEFINITION = re.compile(
    r"\s*(?:(?:export|default|pub(?:\(\w+\))?|public|private|protected|static|async)\s+)*"
    r"(?:def|class|function|fn|func(?: \([^)]*\))?|struct|enum|interface|trait|impl)\s+"
    r"(\w{1,60})\s*(?:[(<{\[:]|extends |implements |for )"
)
_PROSE = (".md", ".txt", ".rst", ".org", ".csv")


def units(machine: Machine) -> Iterator[Unit]:
    for editor in (*VS_CODES, "Cursor", "Windsurf"):
        agent = "vscode" if editor in VS_CODES else editor.lower()
        for user in machine.editors(editor):
            found = files.matching(f"{user}/History", "*/entries.json")
            yield from files.units(found, partial(read, agent=agent, excluded=machine.excluded))


def read(
    path: str, cursor: Cursor, agent: str, excluded: Callable[[str], bool]
) -> Iterator[Record]:
    def records(index: Foreign) -> Iterator[Record]:
        if not (edited := path_of(index["resource"])) or not os.path.isabs(edited):
            yield Skip("not a file")
        elif excluded(edited):
            yield EXCLUDED
        else:
            entries = sorted(index["entries"], key=lambda entry: entry["timestamp"])
            for before, burst in _bursts(entries, cursor):
                yield _edit(os.path.dirname(path), edited, before, burst, cursor.position, agent)

    return each([files.whole_json(path)], records)


def _bursts(
    entries: list[Foreign], cursor: Cursor
) -> Iterator[tuple[Foreign | None, list[Foreign]]]:
    """Each burst from the last one seen, with the save before it. The cursor describes the burst.

    The editor drops old saves, so a burst keeps the name that its first save gave it.
    """
    since = cursor.position.get("began", 0)
    start = sum(entry["timestamp"] < since for entry in entries)
    for end in range(start + 1, len(entries) + 1):
        last = entries[end - 1]["timestamp"]
        if end < len(entries) and entries[end]["timestamp"] - last <= _BURST_GAP_MILLISECONDS:
            continue
        began = entries[start]["timestamp"]
        if began - cursor.position.get("ended", 0) > _BURST_GAP_MILLISECONDS:
            name = fingerprint(entries[start]["id"], began // _DAY_MILLISECONDS)
            cursor.position = {"name": name, "began": began}
        cursor.position["ended"] = last
        yield entries[start - 1] if start else None, entries[start:end]
        start = end


def _edit(
    folder: str,
    path: str,
    before: Foreign | None,
    burst: list[Foreign],
    position: Position,
    agent: str,
) -> Record:
    new, old = _lines(folder, burst[-1]), _lines(folder, before) if before else None
    if old is None and len(burst) > 1:
        old = _lines(folder, burst[0])
    if any("<engram-context" in line for line in new or ()):
        return Skip("Engram's own context")
    if new is not None and new == old:
        return Skip("no change")
    repository = find_repository(os.path.dirname(path))
    shown = path.removeprefix(f"{repository.root}/") if repository else path
    change = _change(old, new, is_code=not path.lower().endswith(_PROSE))
    saves = plural(len(burst), "save")
    fields: Fields = {
        "kind": "edit",
        "key": f"edit/{position['name']}",
        "agent": agent,
        "text": wording.masked(f"Edited {shown} ({saves}){change}"),
        "data": {"files": [path], "pointer": folder},
    }
    span = position["began"] / 1000, position["ended"] / 1000
    return Item(fields, span, os.path.dirname(path), worth=position["ended"])


def _lines(folder: str, entry: Foreign) -> list[str] | None:
    try:
        with open(os.path.join(folder, os.path.basename(entry["id"])), "rb") as file:
            body = file.read(_LARGEST_COPY)
    except (FileNotFoundError, IsADirectoryError):
        return None
    return None if b"\0" in body else drop_private(body.decode(errors="replace")).splitlines()


def _change(old: list[str] | None, new: list[str] | None, *, is_code: bool) -> str:
    """Counts of lines, and the names of the definitions that they lie in. Never the lines."""
    if new is None:
        return ""
    if old is None:
        return f": {len(new)} lines, the first version kept"
    added, removed = Counter(new) - Counter(old), Counter(old) - Counter(new)
    names = [*_enclosing(new, added), *_enclosing(old, removed)] if is_code else []
    inside = ", ".join(list(dict.fromkeys(names))[:_MOST_NAMES])
    return f": +{added.total()} -{removed.total()} lines" + (f", in {inside}" if inside else "")


def _enclosing(lines: list[str], changed: Counter[str]) -> Iterator[str]:
    name, counts = None, Counter(lines)
    for line in lines:
        if defined := _DEFINITION.match(line):
            name = defined[1]
        elif line[:1].isalnum():
            name = None
        if name and changed[line] == counts[line] and line.strip():  # else any copy may be the one
            yield name
