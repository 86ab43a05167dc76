"""A skill as a folder and as one text, so that whoever reads or reviews it sees every file."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import yaml

from buffer import policy
from buffer.errors import Refused
from buffer.observation import MAX_TEXT_BYTES, checked_text
from buffer.records import Data

MAIN = "SKILL.md"
Files = dict[str, tuple[str, bool]]  # by path: the text, and whether it may be run
_NAME = re.compile(r"(?=.{1,64}\Z)[a-z0-9]+(?:-[a-z0-9]+)*")
_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_DIVIDER = re.compile(r"^==> skill (file|script): (.+) <==$", re.MULTILINE)
_LONGEST_DESCRIPTION = 1024
_LONGEST_PATH = _MOST_FILES = 200
_LIMIT = f"{MAX_TEXT_BYTES // 1024} KiB"
_LITTER = {".git", ".DS_Store", "__pycache__", "Thumbs.db"}


def heading(text: str) -> tuple[str, str]:
    """The name and description in a `SKILL.md`."""
    if not (found := _FRONT_MATTER.match(text)):
        raise Refused(f"{MAIN} must start with a name and a description between two lines of ---")
    try:
        fields = yaml.load(found[1], yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise Refused(f"the front matter of {MAIN} is not YAML: {error}") from error
    fields = fields if isinstance(fields, dict) else {}
    name, description = fields.get("name"), fields.get("description")
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise Refused("a skill's name is 1 to 64 of a-z and 0-9, with single hyphens between them")
    if name == "engram":
        raise Refused("the name engram is taken by Engram's own skill")
    if not isinstance(description, str) or not 0 < len(description.strip()) <= _LONGEST_DESCRIPTION:
        raise Refused(f"a skill needs a description of 1 to {_LONGEST_DESCRIPTION} characters")
    return name, description.strip()


def headed(name: str, description: str, steps: str) -> str:
    fields = {"name": name, "description": description}
    front = yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=float("inf"))
    return f"---\n{front}---\n\n{steps}"


def files_of(text: str, data: Data) -> Files:
    """Checked again whenever it is read, since a memory may come from anywhere."""
    main, *parts = _DIVIDER.split(text)
    if heading(main)[0] != data["skill"]:
        raise Refused(f"the name in its {MAIN} was changed")
    files: Files = {MAIN: (main.rstrip("\n") + "\n", False)}
    for kind, path, content in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        if {"", ".", "..", *_LITTER} & set(path.split("/")) or len(path.encode()) > _LONGEST_PATH:
            raise Refused(f"the path {path!r} leaves the skill's folder, or cannot be used in it")
        ours = f"{path.casefold()}/"
        for other in (f"{taken.casefold()}/" for taken in files):
            if ours.startswith(other) or other.startswith(ours):
                raise Refused(f"the path {path!r} clashes with another of its files")
        if len(files) >= _MOST_FILES:
            raise Refused(f"a skill has at most {_MOST_FILES} files")
        content = content.removeprefix("\n").rstrip("\n")
        files[path] = content and content + "\n", kind == "script"
    return files


def read_folder(folder: Path, denied_globs: Sequence[str]) -> tuple[str, Data]:
    if not (folder / MAIN).is_file():
        raise Refused(f"there is no {MAIN} in {folder}")
    text = checked_text(_read(folder / MAIN, folder))
    name = heading(text)[0]
    for path in _walk(folder):
        if path == folder / MAIN:
            continue
        if reason := policy.denied(str(path), list(denied_globs)):
            raise Refused(f"{path} is a denied path: {reason}")
        if not (within := path.relative_to(folder).as_posix()).isprintable():
            raise Refused(f"the name {within!r} is not printable")
        content = _read(path, folder).rstrip("\n")
        kind = "script" if path.stat().st_mode & 0o100 else "file"
        text += f"\n\n==> skill {kind}: {within} <==\n{content}"
        if len(text.encode()) > MAX_TEXT_BYTES:
            raise Refused(f"with {path}, the skill is over the limit of {_LIMIT}")
    return text, {"skill": name}


def _walk(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name not in _LITTER:
            yield from _walk(path) if path.is_dir() and not path.is_symlink() else [path]


def _read(path: Path, folder: Path) -> str:
    if not Path(os.path.realpath(path)).is_relative_to(folder.resolve()):
        raise Refused(f"{path} is a link that leaves the skill's folder")
    if not path.is_file():
        raise Refused(f"{path} is not an ordinary file")
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise Refused(f"{path} is over the limit of {_LIMIT}")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise Refused(f"{path} is not UTF-8 text, and a skill holds only that")
    if found := _DIVIDER.search(text):
        raise Refused(f"{path} has the line {found[0]!r}, which would start another file")
    return text
