"""A memory as a file of the mirror. Its checksum tells an edit from a copy that is merely old."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass

import orjson

from buffer import clock
from buffer.caller import CONFIRMED
from buffer.errors import Refused
from buffer.records import Foreign, Memory
from engram.features.vault import files, front_matter
from engram.service.target import shown
from engram.store.lineage import CURRENT, ERASED, FORGOTTEN, PROPOSED, REJECTED, Lineage, Version
from engram.store.projects import Projects
from scanners.documents.markdown import split_front_matter
from scanners.keys import fingerprint

MIRRORED_STATES = (CURRENT, PROPOSED, FORGOTTEN, REJECTED)
_FORMAT = 1
_MARK = re.compile(
    rb"(?:\xef\xbb\xbf)?---.*?^engram_mirror: *[\"']?\d+/([0-9a-f]{32})/", re.M | re.S
)
_NAME = re.compile(r"-([0-9a-f]{12})(?:-[0-9a-f]{8})?\.md$")
_ABOUT = ("id", "state", "trust", "project", "key", "agent", "source", "thread", "at", "expires")
_NAME_WORDS = 6


@dataclass(frozen=True, slots=True)
class Edit:
    version: str | None  # the one that the file was written from
    fields: Foreign


def files_of(lineage: Lineage, versions: list[Version], projects: Projects) -> dict[str, bytes]:
    """Paths within the mirror. A name follows the memory's first text, so that git shows a diff."""
    now = clock.now()
    past = (v for v in lineage.versions.values() if v.state != ERASED and not v.expired(now))
    first = next(past, versions[0])
    words = _slug(first.body["text"]) or first.body["kind"]
    found: dict[str, bytes] = {}
    for version in versions:
        memory = shown(version, projects)
        folder = os.path.join(_section(version), _slug(memory["project"] or "") or "no-project")
        path = os.path.join(folder, f"{words}-{memory['memory'][:12]}")
        path += f"-{version.id[:8]}.md" if f"{path}.md" in found else ".md"
        found[path] = _render(memory)
    return found


def marked_memory(content: bytes) -> str | None:
    """The memory that a file's front matter names."""
    found = _MARK.match(content)
    return found[1].decode() if found and b"\n---" not in found[0] else None


def named_memory(path: str) -> str | None:
    """The start of its id, for a file that has lost its front matter."""
    found = _NAME.search(path)
    return found[1] if found else None


def edit_in(content: bytes) -> Edit | None:
    """None if the file says what Engram wrote, or nothing. Unknown fields join `data`."""
    whole = files.decoded(content)
    header, body = split_front_matter(whole)
    try:
        fields = front_matter.parse(header)
    except Refused:
        return Edit(None, {"text": whole})
    if not header:
        return Edit(None, {"text": body}) if body.strip() else None
    mark = str(fields.pop("engram_mirror", "")).split("/")
    if len(mark) > 1 and mark[0].isdecimal() and mark[0] != str(_FORMAT):
        raise Refused("a newer Engram wrote it")
    version = fields.get("id")
    kind, tags, data = (fields.pop(name, None) for name in ("kind", "tags", "data"))
    added = {name: value for name, value in fields.items() if name not in _ABOUT}
    data = (data or {}) | added if isinstance(data, dict | None) else {"data": data} | added
    edited = {"text": body, "kind": kind, "tags": tags or [], "data": data}
    if mark[-1] == _checksum(body, kind, tags or [], data) or not body.strip():
        return None
    return Edit(version if isinstance(version, str) else None, edited)


def _render(memory: Memory) -> bytes:
    checksum = _checksum(memory["text"], memory["kind"], memory["tags"], memory["data"])
    fields = {
        "engram_mirror": f"{_FORMAT}/{memory['memory']}/{checksum}",
        "kind": memory["kind"],
        **{name: memory.get(name) for name in (*_ABOUT, "tags", "data")},
    }
    return front_matter.render(fields, memory["text"])


def _checksum(text: str, *rest: object) -> str:
    """Blind to what editors and git do unasked: line ends, spaces at them, the order of fields."""
    lines = [line.rstrip() for line in text.strip().splitlines()]
    return fingerprint(orjson.dumps([lines, *rest], option=orjson.OPT_SORT_KEYS))


def _section(version: Version) -> str:
    if version.state in (FORGOTTEN, REJECTED):
        return "Archive"
    return "Confirmed" if version.state == CURRENT and version.trust == CONFIRMED else "Proposed"


def _slug(text: str) -> str:
    return files.safe_name(text, _NAME_WORDS).lower().replace(" ", "-").replace("'", "")
