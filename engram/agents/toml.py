"""Editing TOML with its comments kept, by the same three functions as `jsonc`."""

from __future__ import annotations

import difflib
import tomllib
from typing import Any

import tomlkit

from engram.agents.jsonc import Keys


def load(text: str) -> Any:
    return tomllib.loads(text)


def put(text: str, keys: Keys, value: object) -> str:
    document = tomlkit.parse(text)
    parent = _at(document, keys[:-1])
    if len(keys) <= 2 and _takes_a_table(text, keys):
        # At the end, since tomlkit would put it between the next table and the comment above that.
        table = {str(keys[0]): {keys[1]: value} if keys[1:] else value}
        return (f"{text}\n" if text else "") + tomlkit.dumps(table)
    if isinstance(parent, tomlkit.items.InlineTable) and isinstance(value, dict):
        parent[keys[-1]] = inline = tomlkit.inline_table()  # type: ignore[index]
        inline.update(value)
    else:
        parent[keys[-1]] = value
    return tomlkit.dumps(document)


def drop(text: str, keys: Keys) -> str:
    document = tomlkit.parse(text)
    del _at(document, keys[:-1])[keys[-1]]
    old, new = text.splitlines(keepends=True), tomlkit.dumps(document).splitlines(keepends=True)
    # tomlkit counts the comments above the next table as part of the one that it removes.
    lines = []
    for _, begin, end, new_begin, new_end in difflib.SequenceMatcher(
        None, old, new, False
    ).get_opcodes():
        kept = new[new_begin:new_end]
        lines += kept + [
            line for line in old[begin:end] if line.lstrip()[:1] == "#" and line not in kept
        ]
    dropped = "".join(lines)
    was_last = text.startswith(dropped)  # so the line break that `put` wrote first goes too
    return dropped.removesuffix("\n") if was_last else dropped


def _takes_a_table(text: str, keys: Keys) -> bool:
    """An inline table does not."""
    try:
        load(f"{text}\n[{'.'.join(map(str, keys))}]")
    except tomllib.TOMLDecodeError:
        return False
    return True


def _at(container: Any, keys: Keys) -> Any:
    return _at(container[keys[0]], keys[1:]) if keys else container
