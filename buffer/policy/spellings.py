"""Other spellings of a text, so that each rule is written for one: escapes, and lists of words."""

from __future__ import annotations

from buffer.policy.view import Span, View

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    Edit = tuple[int, int, str]
    Detector = Callable[[View], list[Span]]

_ESCAPED_SIGNS = ("%3d", "%3a", "%253", "&quot;", "&#34;", "&#39;", "\\u0022")
_ESCAPE = r"%(?:25)?([2-7][0-9A-Fa-f])|\\u00(2[27]|3[dD])|&(?:quot|#34|#39);"
_BETWEEN_ITEMS = ("', '", '", "', "','", '","', '",\n', "',\n", "- -")
_ITEM = r"""(?:'[^'\n]{0,256}+'|"[^"\n]{0,256}+")"""
# Python's `Command '['mysql', ...]'` has a quote before the bracket, which opens no item.
_LIST = rf"(?!'\['){_ITEM}(?:,\s{{0,40}}+\[?{_ITEM})++"
_YAML_LIST = r"^(?: {0,40}+- \S{1,256}+\r?(?:\n|\Z)){2,}+"
_COMMAND_LIKE = r"""["' ]-\S|passw|passp|secret|AUTH"""


def unescaped(view: View, find: Detector) -> list[Span]:
    """What `find` sees once `%3D` and `&quot;` are read as the signs that they stand for."""
    if not any(sign in view.lower for sign in _ESCAPED_SIGNS):
        return []
    import re

    edits = [
        (match.start(), match.end(), chr(int(match[1] or match[2] or "22", 16)))
        for match in re.finditer(_ESCAPE, view.text)
    ]
    return _found_after(edits, view.text, find)


def as_commands(view: View, find: Detector) -> list[Span]:
    """What `find` sees once `['mysql', '-pX']`, or a YAML list, is read as a command line."""
    if not any(between in view.text for between in _BETWEEN_ITEMS):
        return []
    import re

    spans = []
    for listed in re.finditer(f"{_LIST}|{_YAML_LIST}", view.text, re.MULTILINE):
        if re.search(_COMMAND_LIKE, listed[0]):
            offset, found = listed.start(), _found_after(_joining(listed[0]), listed[0], find)
            spans += [(offset + start, offset + end, name) for start, end, name in found]
    return spans


def _joining(listed: str) -> Iterator[Edit]:
    import re

    if listed[0] not in "\"'":
        yield from ((each.start(), each.end(), " ") for each in re.finditer(r"\r?\n *- ", listed))
        return
    start = 0
    for item in re.finditer(_ITEM, listed):
        quote = 0 if " " in item[0] or len(item[0]) == 2 else 1
        yield start, item.start() + quote, " "
        start = item.end() - quote
    yield start, len(listed), "\n"


def _found_after(edits: Iterable[Edit], text: str, find: Detector) -> list[Span]:
    from bisect import bisect_right

    pieces, position, length = [], 0, 0
    # From each of `starts` in the new text on, an offset is this much greater in the old one.
    starts, shifts = [0], [0]
    for start, end, replacement in edits:
        pieces += [text[position:start], replacement]
        length += start - position + len(replacement)
        position = end
        starts.append(length)
        shifts.append(end - length)
    if not pieces:
        return []

    def original(offset: int) -> int:
        return offset + shifts[bisect_right(starts, offset) - 1]

    found = find(View("".join(pieces) + text[position:]))
    return [(original(start), original(end), name) for start, end, name in found]
