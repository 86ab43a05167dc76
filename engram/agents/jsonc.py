"""Editing JSON with comments by splicing its text, so that all else stays byte for byte."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from typing import Any

Keys = tuple[str | int, ...]

_GAP = re.compile(r"(?:[ \t\r\n]+|//[^\n]*|/\*.*?\*/)*+", re.DOTALL)
_CLOSER = {"{": "}", "[": "]"}
_DECODER = json.JSONDecoder()


@dataclass
class _Node:
    value: Any
    start: int
    end: int = 0
    lead: int = 0  # where its key starts, or in a list, itself
    comma: int | None = None  # the one after it
    members: list[tuple[str | int, _Node]] = field(default_factory=list)

    def at(self, keys: Keys) -> _Node:
        return dict(self.members)[keys[0]].at(keys[1:]) if keys else self


def load(text: str) -> Any:
    """Raises `ValueError`, naming the line. Trailing commas are allowed."""
    return _parse(text, ()).value


def with_root(text: str) -> str:
    """A file that is empty, or all comments, is an empty object."""
    if _skip(text, 0) < len(text):
        return text
    return f"{text.rstrip()}\n{{}}\n".lstrip()


def put(text: str, keys: Keys, value: object) -> str:
    """Set a member of a container that exists. An index past the end appends."""
    parent, indent = _parse(text, keys[:-1]).at(keys[:-1]), _indent_step(text)
    if old := dict(parent.members).get(keys[-1]):
        return (
            text[: old.start] + _laid_out(value, indent, _margin(text, old.lead)) + text[old.end :]
        )
    label = f"{json.dumps(keys[-1])}: " if isinstance(parent.value, dict) else ""
    last = parent.members[-1][1] if parent.members else None
    inner_end = len(text[: parent.end - 1].rstrip())
    if last and "\n" not in text[parent.start : parent.end]:
        addition = f" {label}{json.dumps(value, ensure_ascii=False)}"
    else:
        outer = _margin(text, parent.start)
        margin = _margin(text, last.lead) if last else outer + indent
        addition = f"\n{margin}{label}{_laid_out(value, indent, margin)}"
        if not last and "\n" not in text[inner_end : parent.end]:
            addition += f"\n{outer}"
    if last and last.comma is None:
        return f"{text[: last.end]},{text[last.end : inner_end]}{addition}{text[inner_end:]}"
    return text[:inner_end] + addition + ("," if last else "") + text[inner_end:]


def drop(text: str, keys: Keys) -> str:
    """Remove a member. Comments beside it stay."""
    parent = _parse(text, keys[:-1]).at(keys[:-1])
    node, siblings = parent.at(keys[-1:]), [member for _, member in parent.members]
    before, after = text[: node.lead], text[node.end :]
    if node.comma is not None:
        after = text[node.end : node.comma] + text[node.comma + 1 :]
    elif len(siblings) > 1 and (comma := siblings[-2].comma) is not None:
        before = before[:comma] + before[comma + 1 :]
    if len(before.rstrip()) == parent.start + 1 and after.lstrip()[0] in "]}":
        return before.rstrip() + after.lstrip()
    # What follows on its line must not end up behind a // comment on the line above.
    ends_its_line = after.lstrip(" \t").startswith(("\n", "\r"))
    shares_a_line = "\n" not in before[len(before.rstrip()) :]
    return (before.rstrip() if ends_its_line or shares_a_line else before) + after


def _parse(text: str, keys: Keys) -> _Node:
    """Only the containers along `keys` are sure to have `members`."""
    try:
        root = _node(text, _skip(text, 0), keys)
    except json.JSONDecodeError:  # a comment or a trailing comma off that path
        root = _node(text, _skip(text, 0), None)
    if (end := _skip(text, root.end)) < len(text):
        raise json.JSONDecodeError("Extra data", text, end)
    return root


def _plain(text: str, start: int) -> _Node:
    value, end = _DECODER.raw_decode(text, start)
    return _Node(value, start, end)


def _node(text: str, start: int, keys: Keys | None) -> _Node:
    """What lies off the path of `keys` is read as plain JSON, which is many times faster."""
    if not (closer := _CLOSER.get(text[start : start + 1])):
        return _plain(text, start)
    members: list[tuple[str | int, _Node]] = []
    at = _skip(text, start + 1)
    while not text.startswith(closer, at):
        if members and members[-1][1].comma is None:
            raise json.JSONDecodeError(f"Expecting ',' or '{closer}'", text, at)
        key, value_at = _key(text, at) if closer == "}" else (len(members), at)
        on_path = keys is None or keys[:1] == (key,)
        member = _node(text, value_at, keys and keys[1:]) if on_path else _plain(text, value_at)
        member.lead, at = at, _skip(text, member.end)
        if text.startswith(",", at):
            member.comma, at = at, _skip(text, at + 1)
        members.append((key, member))
    values = {key: member.value for key, member in members}
    return _Node(values if closer == "}" else [*values.values()], start, at + 1, members=members)


def _key(text: str, start: int) -> tuple[str | int, int]:
    if not text.startswith('"', start):
        raise json.JSONDecodeError("Expecting a name in double quotes", text, start)
    key, end = _DECODER.raw_decode(text, start)
    if not text.startswith(":", colon := _skip(text, end)):
        raise json.JSONDecodeError("Expecting ':'", text, colon)
    return key, _skip(text, colon + 1)


def _skip(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def _margin(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip())]


def _indent_step(text: str) -> str:
    first = re.search(r'^[ \t]+(?=")', text, re.MULTILINE)
    return first[0] if first else "  "


def _laid_out(value: object, indent: str, margin: str) -> str:
    return json.dumps(value, indent=indent, ensure_ascii=False).replace("\n", f"\n{margin}")
