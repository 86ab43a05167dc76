"""Where a text holds Markdown code. In doubt it holds none, since a private tag is void there."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from buffer.policy.view import Bounds

_BEFORE_A_FENCE = " \t>-*+.0123456789"  # in a list or a quotation


def code_in(text: str) -> list[Bounds]:
    """The content of each fence that is closed, and of each pair of backticks within a line."""
    if "`" not in text and "~~~" not in text:
        return []
    found: list[Bounds] = []
    fence, content, outside, start = "", 0, 0, 0
    for line in text.split("\n"):
        bare, end = line.lstrip(_BEFORE_A_FENCE).rstrip(), start + len(line) + 1
        if fence and bare.startswith(fence) and not bare.strip(fence[0]):
            found[outside:] = [(content, start)]
            fence = ""
        elif bare.startswith(fence or ("```", "~~~")) and "`" not in bare.lstrip("`"):
            # Within a fence, this shows that the earlier one was never closed.
            fence = bare.removesuffix(bare.lstrip(bare[0]))
            content, outside = end, len(found)
        elif "`" in line:
            found += [(start + first, start + last) for first, last in _inline(line)]
        start = end
    return found


def _inline(line: str) -> list[Bounds]:
    runs: list[Bounds] = []
    position = line.find("`")
    while position >= 0:
        start = runs.pop()[0] if runs and runs[-1][1] == position else position
        runs.append((start, position + 1))
        position = line.find("`", position + 1)
    closers: dict[int, int] = {}
    nearest: dict[int, int] = {}  # by length
    for start, end in reversed(runs):
        closers[start] = nearest.get(end - start, 0)
        nearest[end - start] = start
    found, position = [], 0
    for start, end in runs:
        before = line[start - 1 : start]
        is_apostrophe = before.isascii() and before.isalnum()  # it`s
        if start >= position and closers[start] and before != "\\" and not is_apostrophe:
            found.append((end, closers[start]))
            position = closers[start] + end - start
    return found
