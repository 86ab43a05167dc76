"""Finding, reading and naming Markdown files."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from buffer.errors import Refused

MARKDOWN = (".md", ".markdown")
MAX_NOTE_BYTES = 4 * 1024 * 1024
_NAME_WORDS = 8
_NAME_BYTES = 80


class Stamp(NamedTuple):
    """Differs once a file has changed. A move keeps the first three."""

    inode: int
    size: int
    modified: int
    changed: int

    @classmethod
    def of(cls, stat: os.stat_result) -> Stamp:
        return cls(stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)


@dataclass(slots=True)
class Listing:
    files: dict[str, Stamp] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)  # a path, and why


def walk(root: str, skip: Collection[str] = (), suffixes: tuple[str, ...] = MARKDOWN) -> Listing:
    """Leaves out hidden folders, such as `.git` and Obsidian's `.trash`, and links to folders."""
    listing, folders = Listing(), [root]
    while folders:
        folder = folders.pop()
        try:
            with os.scandir(folder) as scan:
                entries = list(scan)
        except OSError as error:
            listing.unreadable[folder] = str(error.strerror)
            continue
        for entry in entries:
            try:
                if entry.is_dir(follow_symlinks=False):
                    if not is_skipped(entry.name) and entry.path not in skip:
                        folders.append(entry.path)
                elif entry.name.lower().endswith(suffixes) and entry.is_file():
                    listing.files[entry.path] = Stamp.of(entry.stat())
            except OSError as error:
                listing.unreadable[entry.path] = str(error.strerror)
    return listing


def is_skipped(name: str) -> bool:
    return name.startswith(".") or name == "node_modules"


def read_bytes(path: str) -> bytes:
    """One byte more than a note may have, at most."""
    with open(path, "rb") as file:
        return file.read(MAX_NOTE_BYTES + 1)


def decoded(content: bytes) -> str:
    if len(content) > MAX_NOTE_BYTES:
        raise Refused(f"it is over the limit of {MAX_NOTE_BYTES >> 20} MiB")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise Refused(f"it is not UTF-8 (at byte {error.start + 1})") from error
    if "\0" in text:
        raise Refused("it is not UTF-8 text: it holds a NUL byte")
    return text


def safe_name(text: str, most_words: int = _NAME_WORDS) -> str:
    """Its first words, fit to name a file on any system and to be linked to in Obsidian."""
    kept = "".join(
        character if unicodedata.category(character)[0] in "LMN" or character in ".-_'" else " "
        for character in unicodedata.normalize("NFC", text[:1000])
    )
    words = [word for each in kept.split() if (word := re.sub(r"^[-.']+|[-.']+$", "", each))]
    name = " ".join(words[:most_words]).encode()[:_NAME_BYTES].decode(errors="ignore")
    return name.rstrip(" .")
