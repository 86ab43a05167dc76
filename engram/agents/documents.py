"""Someone else's file, while it is edited in memory and when it is put back."""

from __future__ import annotations

import difflib
import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import Any

from buffer import durable
from buffer.errors import Refused
from buffer.records import Foreign
from engram.agents import jsonc, toml, yaml
from engram.agents.jsonc import Keys

BACKUP_SUFFIX = ".engram-backup"
_BOM = "\ufeff"
_MOST_BYTES = 64 * 1024 * 1024


class WrongShape(Refused):
    """The file is sound, but a setting in it has a form that Engram cannot add to."""


class Document:
    """`text` has plain line ends and no BOM, and both are restored. None is a missing file.

    `added` is what Engram brought into being here, which is all that it may take away: `()` for
    the file itself, the keys of a container, or the keys of a list and then a rule.
    """

    def __init__(self, path: Path, added: set[Keys], *, unread: bool = False) -> None:
        self.path, self.added = path, added
        self._found = None if unread else self._read()
        try:
            text = (self._found or b"").decode()
        except UnicodeDecodeError as error:
            raise Refused("it is not UTF-8") from error
        self._bom = _BOM if text.startswith(_BOM) else ""
        self._line_end = "\r\n" if 0 < text.count("\n") == text.count("\r\n") else "\n"
        plain = text.removeprefix(_BOM).replace(self._line_end, "\n")
        self.text = self._original = None if self._found is None else plain
        self._syntax = {".toml": toml, ".yaml": yaml}.get(path.suffix, jsonc)
        self._loaded: tuple[str, Any] | None = None

    @property
    def changed(self) -> bool:
        return self.text != self._original

    def get(self, keys: Keys) -> Any:
        """None if it is not there."""
        value = self._load(self._source())
        for depth, key in enumerate(keys):
            if isinstance(key, str) and not isinstance(value, dict):
                raise WrongShape(f"{_spelled(keys[:depth])} is not an object")
            if (value := value.get(key) if isinstance(key, str) else value[key]) is None:
                break
        return value

    def put(self, keys: Keys, value: object) -> None:
        """Containers are made on the way."""
        parent = self.get(keys[:-1])
        if parent is None:
            self.added.add(keys[:-1])
            self.put(keys[:-1], {keys[-1]: value} if isinstance(keys[-1], str) else [value])
            return
        if isinstance(keys[-1], str) and not isinstance(parent, dict):
            raise WrongShape(f"{_spelled(keys[:-1])} is not an object")
        source = self._source()
        if isinstance(parent, list) and keys[-1] == len(parent):
            parent.append(value)
        else:
            parent[keys[-1]] = value
        self._accept(self._syntax.put(source, keys, value))

    def drop(self, keys: Keys) -> None:
        """Containers that Engram made go with their last member."""
        parent, source = self.get(keys[:-1]), self._source()
        if len(parent) == 1 and keys[:-1] and keys[:-1] in self.added:
            self.added.discard(keys[:-1])
            self.drop(keys[:-1])
            return
        del parent[keys[-1]]
        self._accept(self._syntax.drop(source, keys))

    def diff(self) -> str:
        old, new = ((text or "").splitlines() for text in (self._original, self.text))
        was, now = (
            os.devnull if t is None else str(self.path) for t in (self._original, self.text)
        )
        return "\n".join(difflib.unified_diff(old, new, was, now, n=1, lineterm=""))

    def save(self) -> None:
        if self._read() != self._found:
            raise Refused("another program changed it just now; run this again")
        if self.text is None:
            self.path.resolve().unlink()
            return
        mode = 0o600
        if self._found is not None:
            if not os.access(self.path, os.W_OK):
                raise Refused("it is read-only")
            mode = stat.S_IMODE(self.path.stat().st_mode)
            backup = Path(f"{self.path}{BACKUP_SUFFIX}")
            if () not in self.added and not backup.exists():
                durable.write_file(str(backup), self._found, mode)
        content = self._bom + self.text.replace("\n", self._line_end)
        durable.write_file(str(self.path.resolve()), content.encode(), mode)

    def _read(self) -> bytes | None:
        with suppress(FileNotFoundError):
            if self.path.stat().st_size > _MOST_BYTES:
                raise Refused(f"it is over the limit of {_MOST_BYTES >> 20} MiB")
            return self.path.read_bytes()
        return None

    def _source(self) -> str:
        text = self.text or ""
        return jsonc.with_root(text) if self._syntax is jsonc else text

    def _load(self, source: str) -> Any:
        if self._loaded is None or self._loaded[0] != source:
            try:
                self._loaded = source, self._syntax.load(source)
            except (ValueError, RecursionError) as error:
                raise Refused(f"it cannot be parsed: {error}") from error
        if not isinstance(self._loaded[1], dict):
            raise Refused("it is not a JSON object")
        return self._loaded[1]

    def _accept(self, edited: str) -> None:
        """The loaded value has had the same change made to it, and the two must agree."""
        intended, self._loaded = self._load(self._source()), None
        if _without_empty(self._load(edited)) != _without_empty(intended):
            raise Refused("it cannot be edited without changing something else")
        self.text = edited


def _without_empty(settings: Foreign) -> Foreign:
    """In TOML, a table that was only implied goes with its last member."""
    return {key: value for key, value in settings.items() if value != {}}


def _spelled(keys: Keys) -> str:
    return ".".join(map(str, keys))
