"""The kinds of change that wiring makes to a file. Each can be made twice, and taken back."""

from __future__ import annotations

import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from buffer.errors import Refused
from buffer.records import Foreign
from engram.agents.documents import Document, WrongShape
from engram.agents.jsonc import Keys


@dataclass
class Server:
    """The MCP entry. Fields that the user has added to it stay."""

    path: Path
    keys: Keys
    entry: Foreign
    at_first: Foreign = field(default_factory=dict)  # fields that are then the user's to change

    def apply(self, document: Document) -> None:
        if (found := document.get(self.keys)) is None:
            document.put(self.keys, self.at_first | self.entry)
            return
        if not self.is_ours(found):
            raise Refused("it has another server called engram; rename or remove that one")
        _merge(document, self.keys, self.entry)

    def undo(self, document: Document) -> None:
        if self.is_ours(document.get(self.keys)):
            document.drop(self.keys)

    def is_ours(self, found: Any) -> bool:
        """Other programs are called engram too. Ours names its home, or is this very command."""
        if not isinstance(found, dict):
            return False
        (program, *_), env = started_by(found)
        own = Path(started_by(self.entry)[0][0]).resolve()
        return "ENGRAM_HOME" in env or Path(shutil.which(program) or program).resolve() == own


def _merge(document: Document, keys: Keys, value: object) -> None:
    if isinstance(value, dict):
        for name, member in value.items():
            _merge(document, (*keys, name), member)
    elif document.get(keys) != value:
        document.put(keys, value)


def started_by(entry: Foreign) -> tuple[list[str], Foreign]:
    """The command line and environment of an MCP entry."""
    command = entry.get("command") or entry.get("cmd")
    env = entry.get("env") or entry.get("environment") or entry.get("envs")
    words = (
        command if isinstance(command, list) and command else [command, *(entry.get("args") or ())]
    )
    return [str(word) for word in words], env if isinstance(env, dict) else {}


@dataclass
class Hook:
    """One entry in an event's list, known by the `sign` in its command, wherever Engram lived."""

    path: Path
    keys: Keys
    entry: Foreign
    sign: str

    def apply(self, document: Document) -> None:
        entries = _list_at(document, self.keys)
        if any(_commands(self.entry) <= _commands(each) for each in entries):
            return  # perhaps with a timeout or a matcher that the user chose
        earlier = [keys for keys, command in _placed(entries, self.keys) if self.sign in command]
        for keys in earlier:  # in place, so that a hook that the user switched off stays off
            document.put(keys, *_commands(self.entry))
        if not earlier:
            document.put((*self.keys, len(entries)), self.entry)

    def undo(self, document: Document) -> None:
        for index, entry in reversed(list(enumerate(_list_at(document, self.keys)))):
            ours = {command for command in _commands(entry) if self.sign in command}
            grouped = entry.get("hooks", ()) if ours else ()
            members = [place for place, each in enumerate(grouped) if _commands(each) & ours]
            if len(members) < len(grouped):  # the user has put hooks of their own in our group
                for place in reversed(members):
                    document.drop((*self.keys, index, "hooks", place))
            elif ours:
                document.drop((*self.keys, index))


def _commands(entry: Any) -> set[str]:
    return {command for _, command in _placed(entry, ())}


def _placed(entry: Any, keys: Keys) -> Iterator[tuple[Keys, str]]:
    if isinstance(entry, dict) and isinstance(entry.get("command"), str):
        yield (*keys, "command"), entry["command"]
    elif isinstance(entry, dict | list):
        for key, inner in entry.items() if isinstance(entry, dict) else enumerate(entry):
            yield from _placed(inner, (*keys, key))


@dataclass
class Rules:
    """Strings in a list. With `if_present`, only in a list that the user has begun."""

    path: Path
    keys: Keys
    rules: list[str]
    if_present: bool = False

    def apply(self, document: Document) -> None:
        if self.if_present and document.get(self.keys) is None:
            return
        for rule in self.rules:
            if rule not in (present := _list_at(document, self.keys)):
                document.put((*self.keys, len(present)), rule)
                document.added.add((*self.keys, rule))

    def undo(self, document: Document, *, exactly: bool = False) -> None:
        """Also the rules of an earlier install, unless `exactly`."""
        for index, rule in reversed(list(enumerate(_list_at(document, self.keys)))):
            is_meant = isinstance(rule, str) and (rule in self.rules or not exactly)
            if is_meant and (*self.keys, rule) in document.added:
                document.added.discard((*self.keys, rule))
                document.drop((*self.keys, index))


@dataclass
class Defaults:
    """Members of an object, where the user has not chosen otherwise."""

    path: Path
    keys: Keys
    members: Foreign

    def apply(self, document: Document) -> None:
        for name, value in self.members.items():
            if document.get(keys := (*self.keys, name)) is None:
                document.put(keys, value)
                document.added.add(keys)

    def undo(self, document: Document) -> None:
        # A file's format version is still needed by any hooks that the user has added to it.
        if not self.keys and (document.get(()).keys() - self.members.keys()):
            return
        for name, value in self.members.items():
            if (keys := (*self.keys, name)) in document.added and document.get(keys) == value:
                document.added.discard(keys)
                document.drop(keys)


@dataclass
class Block:
    """Lines between two markers, in a file that is otherwise the user's."""

    path: Path
    text: str
    comment: str = "<!-- {} -->"

    def apply(self, document: Document) -> None:
        begin, end = self._markers()
        block, text = f"{begin}\n{self.text.strip()}\n{end}\n", document.text or ""
        if span := self._span(text):
            document.text = text[: span[0]] + block + text[span[1] :]
        else:
            document.text = f"{text}\n{block}" if text else block

    def undo(self, document: Document) -> None:
        if span := self._span(text := document.text or ""):
            before, after = text[: span[0]], text[span[1] :]
            ours = not after or before.endswith("\n\n")  # the line break that `apply` put first
            document.text = (before.removesuffix("\n") if ours else before) + after

    def _markers(self) -> tuple[str, str]:
        return self.comment.format("engram:begin"), self.comment.format("engram:end")

    def _span(self, text: str) -> tuple[int, int] | None:
        begins, ends = (
            list(re.finditer(rf"^{re.escape(marker)}[ \t\r]*$\n?", text, re.MULTILINE))
            for marker in self._markers()
        )
        if not begins and not ends:
            return None
        if len(begins) != 1 or len(ends) != 1 or ends[0].start() < begins[0].start():
            raise Refused("its engram:begin and engram:end lines do not make one pair")
        return begins[0].start(), ends[0].end()


@dataclass
class Whole:
    """A file that is Engram's alone."""

    path: Path
    text: str

    def apply(self, document: Document) -> None:
        document.text = self.text

    def undo(self, document: Document) -> None:
        if () in document.added or document.text == self.text:
            document.text = None


@dataclass
class Withheld:
    """Allow rules that the user's own settings deny. Any that an earlier install added go."""

    edit: Rules | Defaults | Block

    @property
    def path(self) -> Path:
        return self.edit.path

    def apply(self, document: Document) -> None:
        if isinstance(self.edit, Rules):
            self.edit.undo(document, exactly=True)
        else:
            self.edit.undo(document)

    undo = apply


@dataclass
class Link:
    path: Path
    target: Path


Edit = Server | Hook | Rules | Defaults | Block | Whole | Withheld


def _list_at(document: Document, keys: Keys) -> list[Any]:
    found = document.get(keys)
    if not isinstance(found, list | None):
        raise WrongShape(f"{'.'.join(map(str, keys))} is not a list")
    return list(found or ())
