"""Editing the mappings of a YAML file with its comments kept, by the same functions as `jsonc`."""

from __future__ import annotations

import json
from typing import Any

import yaml

from engram.agents.jsonc import Keys


def load(text: str) -> Any:
    try:
        settings = yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise ValueError(" ".join(str(error).split())) from error
    return {} if settings is None else settings


def put(text: str, keys: Keys, value: object) -> str:
    """The value is written as JSON, which is YAML on one line."""
    member = f"{keys[-1]}: {json.dumps(value, ensure_ascii=False)}"
    parent = _mapping(text, keys[:-1])
    if parent is None:
        return f"{text}\n{member}\n" if text else f"{member}\n"
    if span := _span(parent, keys[-1]):
        return text[: span[0]] + member + text[span[1] :]
    if not parent.value:
        return f"{text[: parent.start_mark.index]}{{{member}}}{text[parent.end_mark.index :]}"
    first = parent.value[0][0].start_mark
    gap = ", " if parent.flow_style else "\n" + " " * first.column
    return text[: first.index] + member + gap + text[first.index :]


def drop(text: str, keys: Keys) -> str:
    parent = _mapping(text, keys[:-1])
    if not (span := _span(parent, keys[-1])):
        return text
    before, after = text[: span[0]], text[span[1] :]
    if parent.flow_style:
        return before + after.removeprefix(",").lstrip(" ")
    if len(parent.value) == 1 and keys[:-1]:
        return f"{before}{{}}{after}"
    return before.rstrip(" ") + after.removeprefix("\n")


def _mapping(text: str, keys: Keys) -> Any:
    node: Any = yaml.compose(text, yaml.SafeLoader)
    for key in keys:
        node = next((value for name, value in node.value if name.value == key), node)
    return node if isinstance(node, yaml.MappingNode) else None


def _span(mapping: Any, key: str | int) -> tuple[int, int] | None:
    members = (pair for pair in mapping.value if pair[0].value == key)
    return next(((name.start_mark.index, _end(value)) for name, value in members), None)


def _end(node: Any) -> int:
    """A block's own end lies past the comments that follow it."""
    if isinstance(node, yaml.ScalarNode) or node.flow_style:
        return int(node.end_mark.index)
    return _end(node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1])
