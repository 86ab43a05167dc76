"""A vault's note as memories, and memories as a note."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Sequence
from itertools import count

from buffer import durable, policy
from buffer.errors import Refused
from buffer.events import is_id
from buffer.observation import MAX_LABEL_CHARACTERS, MAX_TAGS
from buffer.phrases import plain
from buffer.records import Foreign, Memory
from engram.features.vault import front_matter
from engram.features.vault.files import safe_name
from engram.store.projects import Ambiguous, Projects
from scanners.documents import markdown, section

_SOURCES = "promoted_from"
_FILING = (_SOURCES, *"tags aliases project created updated modified date cssclasses".split())
_PROVENANCE = ("memory", "id", "kind", "agent", "source", "thread", "at", "trust")
_BOOKKEEPING = ("derived_from", "distilled_by", "pointer")


def memories_of_note(
    text: str, thread: str, name: str, path: str, projects: Projects
) -> list[Foreign]:
    """The fields of each section's memory."""
    source = markdown.split_front_matter(policy.mask(text)[0])[0]
    try:
        fields = front_matter.parse(source)
    except Refused:
        fields = front_matter.salvage(source)
    fields = {field.casefold(): value for field, value in fields.items()}
    sections = [*markdown.sections(text), *section.bounded(_properties(fields), "Properties")]
    memories = section.memories(thread, sections, name=name, pointer=path)
    tags = [tag for each in _labels(fields.get("tags")) for tag in re.split(r"[,\s]+", each)]
    project = _project(fields.get("project"), projects)
    sources = _sources(fields.get(_SOURCES), sections)
    about = {"aliases": _labels(fields.get("aliases")), "project": project}
    for memory, part in zip(memories, sections, strict=True):
        headings = part.heading.split(" > ")
        derived_from = [id_ for id_, heading in sources.items() if heading in (None, *headings)]
        data = about | {"derived_from": derived_from}
        memory["data"] |= {field: value for field, value in data.items() if value}
    return [{**memory, "tags": tags[:MAX_TAGS], "project": project} for memory in memories]


def _properties(fields: Foreign) -> str:
    """Many notes keep their facts there, such as a phone number."""
    said = {name: ", ".join(_labels(v)) for name, v in fields.items() if name not in _FILING}
    return "\n".join(f"{name}: {value}" for name, value in said.items() if value)


def _labels(value: object) -> list[str]:
    listed = value if isinstance(value, list) else [value]
    labels = [str(each) for each in listed if type(each) in (str, int, float)]
    return [each for each in labels if len(each) <= MAX_LABEL_CHARACTERS and each.isprintable()][
        :MAX_TAGS
    ]


def _project(value: object, projects: Projects) -> str | None:
    """Only one that Engram knows: many vaults use this field for projects of their own."""
    try:
        typed = next(iter(_labels(value)), "").strip()
        return typed if typed and typed[0] not in "./~" and projects.named(typed) else None
    except Ambiguous:
        return None


def _sources(listed: object, sections: list[section.Section]) -> dict[str, str | None]:
    """Each promoted memory and its heading. Without one, any part of the note may hold it."""
    headings = [heading for each in sections for heading in each.heading.split(" > ") if heading]
    return {
        each["memory"]: each["heading"] if each.get("heading") in headings else None
        for each in (listed if isinstance(listed, list) else ())
        if isinstance(each, dict) and is_id(each.get("memory"))
    }


def note_of_memories(memories: Sequence[Memory], project: str | None) -> bytes:
    """Several memories get a heading each."""
    sources, parts = [], []
    for memory in memories:
        source = {name: value for name in _PROVENANCE if (value := memory.get(name))}
        details = "\n".join(
            f"- {name}: {plain(value, '; ')}"
            for name, value in memory["data"].items()
            if name not in _BOOKKEEPING
        )
        if len(memories) > 1:
            source["heading"] = title_of([memory]).replace("_", " ")
            parts.append(f"## {source['heading']}")
        parts += filter(None, [memory["text"], details])
        sources.append(source)
    fields = {
        "created": time.strftime("%Y-%m-%d"),
        "project": project,
        "tags": list(dict.fromkeys(tag for memory in memories for tag in memory["tags"])),
        _SOURCES: sources,
    }
    return front_matter.render(fields, "\n\n".join(parts))


def title_of(memories: Sequence[Memory]) -> str:
    """Every section cites the file, so a name shared by several memories quotes none of them."""
    title = safe_name(memories[0]["text"]) if len(memories) == 1 else ""
    return title or time.strftime("Notes %Y-%m-%d")


def write_new(folder: str, title: str, content: bytes) -> str:
    """Under the first free name: `Title.md`, `Title 2.md`, and so on."""
    durable.make_folder(folder)
    for number in count(1):
        path = os.path.join(folder, f"{title} {number}.md" if number > 1 else f"{title}.md")
        try:
            with open(path, "xb") as file:
                file.write(content)
                file.flush()
                durable.sync(file.fileno())
            break
        except FileExistsError:
            continue
        except OSError:
            durable.remove(path)
            raise
    durable.sync_folder(folder)
    return path
