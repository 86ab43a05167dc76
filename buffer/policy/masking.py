"""Running the detectors over a text, or over every part of a JSON value."""

from __future__ import annotations

from buffer.errors import Refused
from buffer.policy import (
    arguments,
    commands,
    formats,
    labelled,
    languages,
    numbers,
    private,
    spellings,
    vendors,
)
from buffer.policy.names import Label, label_of
from buffer.policy.values import is_secret_literal
from buffer.policy.view import Span, View, marker

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MOST_PASSES = 12
_TRIGGERS = (*arguments.TRIGGERS, *(program for program, _ in commands.PROGRAMS), '"-u"', "'-u'")
_SHORTEST_TELLING_TEXT = len("pw=x")

# Field names, kinds and projects repeat in every record, so short clean texts are remembered.
_clean: set[str] = set()
_LONGEST_REMEMBERED = 64
_MOST_REMEMBERED = 4096


def mask(text: str) -> tuple[str, list[str]]:
    """The text without private spans and secrets, and the names of what was found."""
    if len(text) < _SHORTEST_TELLING_TEXT or text in _clean:
        return text, []
    found: list[str] = []
    # A marker changes the surroundings of what is next to it. Repeating until nothing is found
    # is what makes masking idempotent.
    for _ in range(_MOST_PASSES):
        if "<" in text and (public := private.public_part(text))[0] != text:
            text = public[0]
            found += ["private", private.notice(public[1])]
        view = View(text)
        spans = (
            _in_text(view) + numbers.find(view) + _in_commands(view) + languages.find(view)
        ) or (_in_other_spellings(view) or vendors.find(view))
        if not spans:
            if len(text) <= _LONGEST_REMEMBERED:
                if len(_clean) >= _MOST_REMEMBERED:
                    _clean.clear()
                _clean.add(text)
            return text, private.summary(found) if found else []
        spans = _merged(spans)
        found += [name for _, _, name in spans]
        text = _replaced(text, spans)
    raise Refused("the text holds secrets that are too tangled to mask")


def _in_text(view: View) -> list[Span]:
    return formats.find(view) + labelled.find(view)


def _in_commands(view: View) -> list[Span]:
    return commands.find(view) + arguments.find(view)


def _in_other_spellings(view: View) -> list[Span]:
    if "%40" not in view.lower and not any(map(view.lower.__contains__, _TRIGGERS)):
        return []
    return spellings.unescaped(view, _in_text) + spellings.as_commands(view, _in_listed_command)


def _in_listed_command(view: View) -> list[Span]:
    """A list of field names is no sentence, so only a flag's value counts as labelled."""
    flagged = [span for span in labelled.find(view) if _follows_a_flag(view.text, span[0])]
    return _in_commands(view) + flagged


def _follows_a_flag(text: str, position: int) -> bool:
    return text[max(position - 80, 0) : position].rstrip(" \"'").rpartition(" ")[2].startswith("-")


def scrub(value: Any) -> tuple[Any, list[str]]:
    """`mask` over a JSON value, keys included. The value given is not changed."""
    found: list[str] = []
    try:
        return _scrubbed(value, None, found), private.summary(found)
    except RecursionError:
        raise Refused("the value is nested too deeply") from None


def _scrubbed(value: object, label: Label | None, found: list[str]) -> object:
    """`label` is what the key above the value says about it."""
    if isinstance(value, str):
        masked, names = mask(value)
        found.extend(names)
        if label and is_secret_literal(View(masked).text, label):
            found.append(label.name)
            return marker(label.name)
        return masked
    if isinstance(value, dict):
        return _scrubbed_entries(value, label, found)
    if isinstance(value, (list, tuple)):
        return [_scrubbed(item, label, found) for item in value]
    if isinstance(value, (int, float)) and not isinstance(value, bool):
        if label and label.certain:
            found.append(label.name)
            return marker(label.name)
        if isinstance(value, int) and 10**12 <= value < 10**19 and numbers.is_card(str(value)):
            found.append(numbers.CARD)
            return marker(numbers.CARD)
    return value


def _scrubbed_entries(
    entries: dict[object, object], outer: Label | None, found: list[str]
) -> dict[object, object]:
    # {"name": "DB_PASSWORD", "value": ...} is how environments and headers are often listed.
    if "value" in entries and isinstance(name := entries.get("name"), str):
        outer = label_of(mask(name)[0]) or outer
    result: dict[object, object] = {}
    copies = 1
    for given, value in entries.items():
        key = _scrubbed(given, None, found)
        while key in result:  # Two masked keys can be equal, and neither entry may be lost.
            copies += 1
            key = f"{_scrubbed(given, None, [])} ({copies})"
        label = label_of(key) if isinstance(key, str) else None
        result[key] = _scrubbed(value, outer if key == "value" else label, found)
    return result


def _merged(spans: list[Span]) -> list[Span]:
    """Join overlapping spans. The earliest names them; at a tie, the first one reported."""
    merged: list[Span] = []
    for start, end, name in sorted(spans, key=lambda span: span[0]):
        if merged and start < merged[-1][1]:
            first_start, first_end, first_name = merged[-1]
            merged[-1] = (first_start, max(end, first_end), first_name)
        else:
            merged.append((start, end, name))
    return merged


def _replaced(text: str, spans: list[Span]) -> str:
    pieces = []
    position = 0
    for start, end, name in spans:
        pieces += [text[position:start], marker(name)]
        position = end
    return "".join(pieces) + text[position:]
