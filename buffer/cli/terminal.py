"""Printing stored text so that it stays text."""

from __future__ import annotations

import sys

from buffer import wire

_BIDI_OVERRIDES = (*range(0x202A, 0x202F), *range(0x2066, 0x206A))
_CONTROLS = (*range(0x09), *range(0x0B, 0x20), *range(0x7F, 0xA0), *_BIDI_OVERRIDES)
_VISIBLE = {code: f"\\x{code:02x}" if code < 0x100 else f"\\u{code:04x}" for code in _CONTROLS}
# Tag characters are invisible to a person, and can spell whole sentences to a model.
_VISIBLE |= {code: f"\\U{code:08x}" for code in range(0xE0000, 0xE0080)}
_JSON_ESCAPES = {code: f"\\u{code:04x}" for code in (*_CONTROLS, 0x2028, 0x2029) if code >= 0x7F}


def printable(text: str) -> str:
    """`text` with escape sequences and other controls spelled out. Line breaks stay."""
    return text if text.isprintable() else text.translate(_VISIBLE)


def one_line(text: str, width: int | None = None) -> str:
    line = printable(" ".join(text.split()))
    return line if width is None or len(line) <= width else line[: width - 1] + "…"


def print_json(value: object) -> None:
    encoded = wire.dumps(value)
    print(encoded if encoded.isprintable() else encoded.translate(_JSON_ESCAPES))


def warn(message: str) -> None:
    print(printable(message), file=sys.stderr)
