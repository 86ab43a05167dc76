"""The files that a version concerns, as facets.

Each ends in a slash, so that one range of the index holds a file, or all that is in a folder.
"""

from __future__ import annotations

import os

from buffer.kinds import DELIBERATE_KINDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from buffer.records import Document

_LISTS = {"commit": ("changed",), "exchange": ("files", "read")}
_AROUND_A_NAME = str.maketrans(dict.fromkeys("`'\"()[]{}<>,;:!?*@“”‘’", " "))
_MOST_NAMES = 20
# A project has many files of each of these names, so the name alone means the one at its top.
_COMMON_STEMS = frozenset(
    "__init__ __main__ index main mod lib readme package cargo pyproject tsconfig conftest page "
    "layout route types utils config models views tests".split()
)


def file_facets(memory: Document) -> set[str]:
    facets = {_facet("file", path) for path in _listed(memory)}
    return facets | {_facet("names", name) for name in names_in(_own_words(memory))[:_MOST_NAMES]}


def facets_for(absolute: str | None, relative: str | None) -> list[str]:
    """The beginnings of the facets that mean this file. `relative` is from the repository's top."""
    paths = list(filter(None, [absolute, relative]))
    names = [*paths, *(endings(relative) if relative else ())]
    return sorted({_facet("file", path) for path in paths} | {_facet("names", n) for n in names})


def endings(relative: str) -> list[str]:
    """The ways in which a text may name the file: `src/db/pool.py`, `db/pool.py`, `pool.py`."""
    parts = relative.casefold().split("/")
    stem, dot, _ = parts[-1].partition(".")
    ways = max(len(parts) - (stem in _COMMON_STEMS), 1) if dot else 1
    return ["/".join(parts[start:]) for start in range(ways)]


def names_in(text: str) -> list[str]:
    """The words that end as a file's name does."""
    words = (word.rstrip(".") for word in text.translate(_AROUND_A_NAME).split() if "." in word)
    names = (
        os.path.normpath(word).casefold()
        for word in words
        if (ending := os.path.splitext(word)[1][1:]).isalnum() and ending[0].isalpha()
    )
    return list(dict.fromkeys(names))


def _own_words(memory: Document) -> str:
    """What a person said, or anyone wrote on purpose. An agent's answers name files in passing."""
    text = memory["text"]
    if memory["kind"] == "exchange":
        from buffer.exchange import turns

        return " ".join(text[start:end] for who, start, end in turns(text) if who != "agent")
    return f"{text} {memory['data'].get('why', '')}" if memory["kind"] in DELIBERATE_KINDS else ""


def _listed(memory: Document) -> Iterator[str]:
    """Both whole and from the repository's top where that is known, since clones lie anywhere."""
    data, kind = memory["data"], memory["kind"]
    for field in _LISTS.get(kind, ("files",)):
        paths = data.get(field)
        for path in map(str, paths if isinstance(paths, list) else ()):
            if kind == "exchange" and "cwd" in data and not os.path.isabs(path):
                yield os.path.join(str(data["cwd"]), path)
                if memory["project"]:
                    yield os.path.join(str(data.get("subfolder", "")), path)
                continue
            yield path
            shown = memory["text"].removeprefix("Edited ").partition(" (")[0]
            if kind == "edit" and path.endswith(f"/{shown}"):
                yield shown


def _facet(field: str, path: str) -> str:
    whole = os.path.normpath(path)
    rooted = whole if os.path.isabs(whole) or whole == "." else f"./{whole}"
    return f"{field}:{rooted.rstrip('/')}/".casefold()
