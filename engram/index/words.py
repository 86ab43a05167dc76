"""What the word index sees of a text. Queries go through the same steps, so the two agree."""

from __future__ import annotations

import re
import unicodedata

from buffer.records import Content, Document
from engram.index.glossary import gloss

# Scripts that are written without spaces: Thai to Myanmar, Khmer, kana, Han and Hangul.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\U00020000-\U0003134f]+"
)
_COMPOUND = re.compile(r"(?<![A-Za-z0-9])[A-Za-z0-9]++(?:(?:[_.\-]|::)[A-Za-z0-9]++)++")
_CAMEL = re.compile(r"(?<![A-Za-z0-9])(?=[A-Za-z0-9]{0,60}?(?:[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}))\w++")
_CAMEL_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_SIGNED = re.compile(r"(?<![\w+#])([A-Za-z])(\+\+|#)(?![\w+#])")
# Most prose has neither, and these are many times quicker to rule out than the patterns above.
_JOINT = re.compile(r"[_.:\-][A-Za-z0-9]")
_HUMP = re.compile(r"[A-Z](?:(?<=[a-z0-9].)|[A-Z][a-z]{2})")
_SEPARATOR = re.compile(r"[_\-]|::")
_LONGEST_IDENTIFIER = 80
_UNSEARCHED_DATA = frozenset(
    "cwd subfolder sketches exit duration branch pointer "
    "derived_from distilled_by zone first done_by".split()
)


def searchable_text(memory: Document | Content) -> str:
    """The text, and the fields that say more about it."""
    parts = [memory["text"]]
    if memory["kind"] == "command":
        parts.append(gloss(memory["text"]))
    for name, value in memory.get("data", {}).items():
        if name not in _UNSEARCHED_DATA:
            values = [str(item) for item in (value if isinstance(value, list) else [value])]
            if name == "failures" and memory["kind"] == "exchange":
                values = [each for each in _strings(value) if not any(each in p for p in parts)]
            if unsaid := [item for item in values if item not in memory["text"]]:
                parts.append(f"{name}: {', '.join(unsaid)}")
    if tags := memory.get("tags"):
        parts.append(" ".join(tags))
    return "\n".join(parts)


def _strings(value: object) -> list[str]:
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return [each for item in items for each in _strings(item)]
    return [value] if isinstance(value, str) else []


def spaced(text: str, *, for_query: bool = False) -> str:
    """`text` with unspaced scripts cut into pairs of characters, which need no dictionary."""
    if text.isascii():
        return text

    def cut(match: re.Match[str]) -> str:
        run = match.group()
        pairs = [run[start : start + 2] for start in range(len(run) - 1)]
        singles = [] if for_query and pairs else list(run)
        return f" {' '.join(pairs + singles)} "

    return _UNSPACED.sub(cut, unicodedata.normalize("NFKC", text))


def whole_identifiers(text: str) -> list[str]:
    """`user_store.py` as `userstore` and `userstoredotpy`; `C++` as a word."""
    signed = _SIGNED.findall(text) if "++" in text or "#" in text else ()
    wholes = [f"{letter}{'plusplus' if sign == '++' else 'sharp'}" for letter, sign in signed]
    for compound in _COMPOUND.findall(text) if _JOINT.search(text) else ():
        if len(compound) <= _LONGEST_IDENTIFIER:
            joined = _SEPARATOR.sub("", compound)
            pieces = [piece for piece in compound.split(".") if _SEPARATOR.search(piece)]
            wholes += {joined.replace(".", "dot"), *(_SEPARATOR.sub("", p) for p in pieces)}
    return wholes


def identifier_parts(text: str) -> list[str]:
    """`userStore` as `user` and `Store`."""
    if not _HUMP.search(text):
        return []
    words = (word for word in _CAMEL.findall(text) if len(word) <= _LONGEST_IDENTIFIER)
    return [part for word in words for part in _CAMEL_PART.findall(word)]


def indexed_text(text: str) -> str:
    return " ".join([spaced(text), *whole_identifiers(text), *identifier_parts(text)])
