"""Dropping `<private>` spans, and saying how much an unclosed one took."""

from __future__ import annotations

from buffer.policy.code import code_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from buffer.policy.view import Bounds

UNCLOSED = "characters after an unclosed private tag"

_OPEN = b"<private>"
_CLOSE = b"</private>"
_MARKER_START, _MARKER_END = "[private:", "-characters-dropped]"
_LONGEST_MENTION = 40


def drop_private(text: str) -> str:
    return public_part(text)[0]


def public_part(text: str) -> tuple[str, int]:
    """The text without its private spans, and how many characters an unclosed tag took.

    A marker stands for those, unless nothing else is left.
    """
    spans, unclosed = _spans(text)
    if not spans and unclosed == len(text):
        return text, 0
    starts = [0, *(end for _, end in spans)]
    ends = [*(start for start, _ in spans), unclosed]
    public = "".join(text[start:end] for start, end in zip(starts, ends, strict=True))
    dropped = max(len(text) - unclosed - len(_OPEN), 0)
    if _holds_a_span(public):
        # What was left has joined into a new tag, or is code no longer. It counts as unclosed.
        cut = _lower(public).find(_OPEN)
        public, dropped = public[:cut], dropped + len(public) - cut - len(_OPEN)
    if dropped and public.strip():
        public += ("" if public[-1].isspace() else " ") + marker(dropped)
    return public, dropped


def marker(dropped: int) -> str:
    return f"{_MARKER_START}{dropped}{_MARKER_END}"


def dropped_in(text: str) -> int:
    """What the markers in a masked text add up to."""
    pieces = (piece[:40].partition(_MARKER_END) for piece in text.split(_MARKER_START)[1:])
    return sum(int(count) for count, end, _ in pieces if end and count.isdecimal())


def notice(dropped: int) -> str:
    """Listed among the names of what was masked. It holds no tag, as it may be masked in turn."""
    return f"{dropped} {UNCLOSED}"


def dropped_by(names: Iterable[str]) -> int:
    return sum(int(name.partition(" ")[0]) for name in names if name.endswith(UNCLOSED))


def summary(names: list[str]) -> list[str]:
    """Each name once, in order, and then the notices as one."""
    listed = sorted({name for name in names if not name.endswith(UNCLOSED)})
    return [*listed, notice(dropped)] if (dropped := dropped_by(names)) else listed


def still_public(piece: str) -> str:
    """A piece of a masked text. Where the cut took a tag out of its code, a space disarms it."""
    if not _holds_a_span(piece):
        return piece
    ends = [start + len(_OPEN) - 1 for start in _positions(_lower(piece), _OPEN)]
    return " ".join(piece[a:b] for a, b in zip([0, *ends], [*ends, len(piece)], strict=True))


def _holds_a_span(text: str) -> bool:
    return _spans(text) != ([], len(text))


def _spans(text: str) -> tuple[list[Bounds], int]:
    """The closed spans, and where an unclosed one starts: else the length of the text.

    A tag in code is none. But a stray backtick can make code of anything, so an opening tag there
    counts after all if a closing tag beyond that code has no other to match.
    """
    lower = _lower(text)
    if _OPEN not in lower:
        return [], len(text)
    spans: list[Bounds] = []
    opened: list[int] = []
    in_code: list[int] = []  # opening tags that nothing has closed
    for position, opens, code in _tags(text, lower):
        start = None
        if opens:
            (in_code if code else opened).append(position)
        elif code and in_code and in_code[-1] >= code[0]:
            in_code.pop()
        elif opened:
            start = None if code else opened.pop()
        elif in_code and not (code and _is_only_a_tag(lower, code)):
            start = in_code[0]
        if start is not None:
            while spans and spans[-1][1] > start:
                start = min(start, spans.pop()[0])
            spans.append((start, position + len(_CLOSE)))
    unclosed = opened[0] if opened else len(text)
    return [span for span in spans if span[0] < unclosed], unclosed


def _tags(text: str, lower: bytes) -> Iterator[tuple[int, bool, Bounds | None]]:
    """Each tag's position, whether it opens, and the code that it stands in."""
    code = code_in(text)[::-1]
    for position in sorted([*_positions(lower, _OPEN), *_positions(lower, _CLOSE)]):
        while code and code[-1][1] <= position:
            code.pop()
        around = code[-1] if code and code[-1][0] <= position else None
        yield position, lower.startswith(_OPEN, position), around


def _is_only_a_tag(lower: bytes, code: Bounds) -> bool:
    start, end = code
    return end - start < _LONGEST_MENTION and lower[start:end].strip(b" \t\r\n\"'.?") == _CLOSE


def _positions(lower: bytes, tag: bytes) -> Iterator[int]:
    position = -1
    while (position := lower.find(tag, position + 1)) >= 0:
        yield position


def _lower(text: str) -> bytes:
    return text.encode("ascii", "replace").lower()
