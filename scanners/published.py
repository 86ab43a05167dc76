"""What an agent writes for people through a command: a commit message, a pull request, a review.

Its reasons are often there and nowhere else.
"""

from __future__ import annotations

import re

_LONGEST_COMMAND = 50_000
_PUBLISHES = re.compile(
    r"(?:^|[;&(] ?)(?:git (?:-[cC] \S+ )*(?:commit|tag)|(?:gh|glab) (?:pr|mr|issue|release) "
    r"(?:create|edit|comment|review|note|close)|gh api)\b",
    re.MULTILINE,
)
_OPTION = r"(?:-a?m|--message|--title|--body|--description|--notes|--comment|-[fF] body)[ =]"
_HERE = r"<<-? ?['\"]?(?P<end>\w+)['\"]?[^\n]*\n(?P<here>.*?)(?:\n[ \t]*(?P=end)\b|\Z)"
# The last choice ends the command, so that a later one's options and files are not taken.
_ARGUMENT = re.compile(
    rf"(?:{_OPTION}\"\$\(cat |(?:-F|--file|--body-file)[ =]- ){_HERE}(?:\s*\)\")?"
    rf"|{_OPTION}(?:\"(?P<double>(?:[^\"\\]|\\.)*+)\"|'(?P<single>[^']*+)')"
    r"""|"(?:[^"\\]|\\.)*+"|'[^']*+'|(?P<stop>[;&|]|(?<!\\)\n)""",
    re.DOTALL,
)
_ESCAPED = re.compile(r'\\([`"$\\])')
_TRAILER = re.compile(r"^(?:Co-Authored-By:|Signed-off-by:|🤖 Generated with).*", re.I | re.M)
_SHORTEST = 120  # the command's own line shows a shorter one


def published_by(command: str) -> str:
    texts, command, place = [], command[:_LONGEST_COMMAND], 0
    while start := _PUBLISHES.search(command, place):
        place = len(command)
        for found in _ARGUMENT.finditer(command, start.end()):
            if found["stop"]:
                place = found.start()
                break
            text = found["here"] or found["single"] or _ESCAPED.sub(r"\1", found["double"] or "")
            texts.append(_TRAILER.sub("", text).strip())
    text = "\n\n".join(filter(None, texts))
    return text if len(text) >= _SHORTEST or (text and "\n" in command) else ""
