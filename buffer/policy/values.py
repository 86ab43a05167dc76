"""Reading the value that follows a name or a flag, and telling a secret from a stand-in."""

from __future__ import annotations

from buffer.policy.names import Label, label_of, split_name, word_set
from buffer.policy.view import DIGITS, LETTERS, LOWER, WORD, table

GLANCE = 160
"""A value is judged by this many characters and read whole only if secret, to stay linear."""

_QUOTES = {quote: quote for quote in ('"""', "'''", '\\"', '"', "'", "`")} | {
    "\u201c": "\u201d",
    "\u2018": "\u2019",
}
_OPENING_QUOTES = tuple(_QUOTES)
_NEVER_ENDS_A_VALUE = WORD + "=:.*+/()[]{}@$%!?^~"
_CLASSES = table({DIGITS: "0", LOWER: "a", LOWER.upper(): "A", "!@#$%^&*+": "!"})
_NAME_PIECES = bytes.maketrans(b"-_./:=,@()[]{}", b" " * 14)
_BRACKETS = {")": "(", "]": "[", "}": "{"}
_STAND_INS = word_set(
    "none null nil undefined true false yes no on off redacted hidden masked todo tbd n/a"
    " password passwd passphrase pass pwd pw token key apikey str string bytes int bool required"
    " optional secretstr"
)
_REFERENCE_STARTS = ("${", "$(", "{{", "#{", "%(", "<%", "op://", "vault:", "arn:", "env:", "file:")
_PATH_STARTS = ("~/", "./", "../", "/home/", "/Users/")
# Ids in agents' transcripts and digests in lock files: random, frequent and harmless.
ID_PREFIXES = (
    *("toolu_", "srvtoolu_", "msg_", "req_", "call_", "resp_", "chatcmpl-"),
    *("sha1-", "sha256-", "sha384-", "sha512-"),
)


def is_placeholder(value: str) -> bool:
    """Whether `value` only stands for a secret: `$VAR`, `<token>`, `****`, `YOUR_API_KEY`."""
    if not value.strip("*xX.•…-_?#=\\ \t\r\n") or value.lower() in _STAND_INS:
        return True
    if value.startswith(_REFERENCE_STARTS + _PATH_STARTS):
        return True
    if value.startswith("/") and value.islower() and "/" in value[1:]:
        return True
    if value.endswith(("...", "…")) and not looks_generated(value.rstrip(".…")):
        return True
    if value[0] + value[-1] in ("<>", "{}", "[]", "%%") or value in ("%s", "%r", "%s:%s"):
        return True
    if (variable := value.lstrip("\\")).startswith("$"):
        name = variable[1:].removeprefix("env:")
        # $Tr0ub4dor is more likely a password than a variable.
        plain = name.isupper() or name.islower() or not _has_digit(name)
        plain = plain and (name.isdigit() or not name[:1].isdigit())
        return plain and not name.strip(WORD + "$/.@*{}")
    if value.strip(LETTERS + "_- "):
        return False
    words = split_name(value)
    names_itself = value.isupper() and "_" in value and label_of(value) is not None
    return names_itself or (len(words) > 1 and (words[0] == "your" or words[-1] == "here"))


def looks_generated(value: str) -> bool:
    """Whether `value` is unlike a word, a number or a name: `hunter2`, `p@ssword`, `kQzXwPbT`."""
    if len(value) < 6 or " " in value or "://" in value or not value.isascii():
        return False
    shape = value.encode().translate(_CLASSES)
    if b"a" not in shape.lower():
        return len(value) >= 8 and value.isdigit()
    if b"0" in shape or b"!" in shape[:-1]:
        return True
    humps = shape.count(b"aA")
    return humps * 4 >= len(value) or (len(value) >= 20 and value.isalpha() and not humps)


def looks_like_a_password(value: str) -> bool:
    """`looks_generated`, and no number, file, address, constant or name such as `eu-west-1`."""
    if not looks_generated(value) or is_placeholder(value) or value.startswith(ID_PREFIXES):
        return False
    if value.startswith(("-", "/", ".", "0x")) or not value.strip(DIGITS + "v.:-TZ+"):
        return False
    pieces = value.encode().translate(_NAME_PIECES).split()
    if any(is_random(piece) or len(piece) >= 24 for piece in pieces) or len(pieces) == 1:
        return True
    _, dot, ending = value.rpartition(".")
    if dot and ending.isalpha() and ending.islower():
        return False
    is_mixed = not (value.islower() or value.isupper()) and _has_digit(value)
    return (is_mixed and "/" not in value) or bool(value.strip(WORD + "./:=,@()[]{}*"))


def is_random(word: bytes) -> bool:
    """Whether letters, capitals and digits alternate more often than in any name."""
    shape = word.translate(_CLASSES)
    changes = sum(map(shape.count, (b"a0", b"0a", b"A0", b"0A", b"aA", b"AAa")))
    return len(word) >= 16 and changes >= min(len(word) / 4.5, 10)


def is_secret_literal(value: str, label: Label) -> bool:
    """Whether a string that is known to be data, not code or prose, is the secret `label` names."""
    value = value.strip()
    if is_placeholder(value):
        return False
    value = value[:GLANCE]
    if " " in value:
        scheme, _, rest = value.partition(" ")
        if scheme.lower() in ("bearer", "basic", "token", "bot"):
            return not is_placeholder(rest) and (label.certain or looks_generated(rest))
        return label.certain and not label.qualified
    if label.qualified:
        is_word = (
            not value.strip(WORD) and not value.isdigit() and not (value.isupper() and "_" in value)
        )
        return looks_like_a_password(value) or (label.certain and len(value) >= 8 and is_word)
    return label.certain or looks_generated(value) or (len(value) >= 12 and value.isalpha())


class Value:
    """The quoted or bare value at `position`. `text` is its first `GLANCE` characters."""

    __slots__ = ("_closing", "_source", "_stops", "end", "quoted", "start", "text")

    def __init__(self, source: str, position: int, stops: str = "") -> None:
        opening = ""
        if source.startswith(_OPENING_QUOTES, position):
            opening = next(quote for quote in _QUOTES if source.startswith(quote, position))
        self._source = source
        self._stops = stops
        self._closing = _QUOTES.get(opening, "")
        self.quoted = bool(opening)
        self.start = position + len(opening)
        # `<your key>` is one placeholder, though it holds a space.
        inside, bracket, _ = source[position : position + GLANCE].partition(">")
        if bracket and inside.startswith("<") and not inside[1:].strip(WORD + " "):
            self._closing = ">"
        self.end = self._read(min(self.start + GLANCE, len(source)))
        self.text = source[self.start : self.end]

    def bounds(self) -> tuple[int, int]:
        return self.start, self._read(len(self._source))

    def _read(self, limit: int) -> int:
        if self._closing == ">":
            return self._source.index(">", self.start) + 1
        return self._quoted_end(limit) if self.quoted else self._bare_end(limit)

    def _quoted_end(self, limit: int) -> int:
        source, position = self._source, self.start
        spans_lines = len(self._closing) == 3
        while position < limit and not source.startswith(self._closing, position):
            if source[position] == "\n" and not spans_lines:
                break
            position += 2 if source[position] == "\\" else 1
        return min(position, limit)

    def _bare_end(self, limit: int) -> int:
        source, end = self._source, self.start
        while end < limit and not self._ends_bare_value(end):
            ahead = source[end + 1 : min(end + GLANCE, limit)]
            end += 1 + len(ahead) - len(ahead.lstrip(_NEVER_ENDS_A_VALUE))
        value = source[self.start : end]
        unopened = "".join(close for close, opener in _BRACKETS.items() if opener not in value)
        return self.start + len(
            value if value.endswith("...") else value.rstrip(".,:;\\" + unopened)
        )

    def _ends_bare_value(self, position: int) -> bool:
        source = self._source
        character = source[position]
        if character.isspace():
            return character != " " or source[position - 1] != "\\"
        if character in "\"'`":
            return not source[position + 1 : position + 2].isalnum()
        if character in ",;&":  # Part of a password, unless another setting follows.
            ahead = source[position + 1 : position + 32]
            rest = ahead.lstrip(LETTERS + "_ " if character == ";" else WORD)
            if rest.startswith(("=", "& ")):
                return True
        return character in self._stops or source.startswith(("</", "\\r\\n"), position)


def _has_digit(text: str) -> bool:
    return any(digit in text for digit in DIGITS)
