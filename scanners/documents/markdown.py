"""Markdown, by heading."""

from __future__ import annotations

import re
from collections.abc import Iterator

from scanners.documents.section import Section, bounded, masked

# Its first line must look like a field, since a document may also open with a rule.
_FRONT_MATTER = re.compile(
    r"""---[ \t]*\n((?:\s*\#.*\n)*\s*["']?\w[\w "'.-]*:(?s:.*?)\n|)(?:---|\.\.\.)[ \t]*(?:\n|\Z)"""
    r"|\+\+\+[ \t]*\n((?s:.*?)\n)\+\+\+[ \t]*(?:\n|\Z)"
)
# An inline image, and in Obsidian a drawing or a query.
_NOT_PROSE = re.compile(
    r"(?<=;base64,)[A-Za-z0-9+/=]{200,}|^```(?:compressed-json|dataview|tasks)\r?\n[^`]*```", re.M
)
_SHORTEST_STATEMENT = 16  # bytes. An empty heading that is shorter is a template's, as "Notes"


def split_front_matter(text: str) -> tuple[str, str]:
    """The YAML or TOML between the fences, or "", and the rest. Line ends become `\\n`."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if found := _FRONT_MATTER.match(text):
        return found[1] or found[2] or "", text[found.end() :]
    return "", text


def sections(text: str) -> Iterator[Section]:
    """The text under each heading, masked, without the front matter."""
    from markdown_it import MarkdownIt

    body = split_front_matter(_NOT_PROSE.sub("", masked(text)))[1]
    lines = body.split("\n")
    tokens = MarkdownIt("commonmark").disable("inline").parse(body)
    path: dict[int, str] = {}
    start = 0

    def section(end: int, next_level: int) -> Iterator[Section]:
        content = "\n".join(lines[start:end])
        if not any(map(str.isalnum, content)):
            title = path[max(path)] if path and next_level <= max(path) else ""
            is_all = len(tokens) == 3  # of the document
            content = title if is_all or len(title.encode()) >= _SHORTEST_STATEMENT else ""
        return bounded(content, " > ".join(filter(None, path.values())))

    for index, token in enumerate(tokens):
        if token.type == "heading_open" and token.level == 0 and token.map:
            level = int(token.tag[1])
            yield from section(token.map[0], level)
            path = {above: title for above, title in path.items() if above < level}
            path[level] = " ".join(tokens[index + 1].content.split())
            start = token.map[1]
    yield from section(len(lines), 0)
