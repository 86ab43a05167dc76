"""What was made of each saved message, so that its edits and its undo need no daemon to know."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from buffer import durable
from buffer.home import Home
from emitters.telegram import files


@dataclass
class Receipt:
    chat: int
    recorder: int
    project: str | None
    kind: str = "note"
    tags: list[str] = field(default_factory=list)  # those given with a /decide in reply to it
    version: str = ""
    digest: str = ""  # of what was saved, after the policy


def load(home: Home, memory: str) -> Receipt | None:
    return files.read(_path(home, memory), Receipt)


def save(home: Home, memory: str, receipt: Receipt) -> None:
    files.write(_path(home, memory), _without_redacted(home, receipt))


def clear_redacted(home: Home) -> None:
    for path in Path(files.path_of(home, "receipts")).glob("*.json"):
        if (receipt := load(home, path.stem)) and receipt != _without_redacted(home, receipt):
            save(home, path.stem, receipt)


def remove(home: Home, memory: str) -> None:
    durable.remove(_path(home, memory))


def _without_redacted(home: Home, receipt: Receipt) -> Receipt:
    texts: list[Any] = [receipt.project, receipt.tags]
    project, tags = home.without_redacted(texts)
    return replace(receipt, project=project, tags=tags)


def _path(home: Home, memory: str) -> str:
    return files.path_of(home, "receipts", f"{memory}.json")
