"""Aider's chat history: Markdown in a repository's root, with a heading for each start."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from itertools import groupby

from scanners import files
from scanners.machine import Machine
from scanners.records import (
    END_OF_CHAT,
    UNKNOWN,
    Action,
    Cursor,
    Failure,
    Prompt,
    Record,
    Reply,
    Skip,
    Unit,
    each,
)

HEADING = "# aider chat started at "
COMMITTED = Skip("committed, so perhaps another person's; `engram import` of its file takes it")
_START = re.compile(rf"^{HEADING}(\d{{4}}-\d\d-\d\d \d\d:\d\d:\d\d) *$", re.MULTILINE)
_TYPED = re.compile(r"^# (\d{4}-\d\d-\d\d [\d:.]{8,15})\n\+(.*)", re.MULTILINE)
_MODES = ("/ask", "/code", "/architect", "/context")
_NOTICES = {
    "changed": re.compile(r"Applied edit to (.+)"),
    "command": re.compile(r"Running (.+)"),
    "added": re.compile(r"Added (.+?) to (?:the chat|read-only files)\b.*"),
    "error": re.compile(r"(?:litellm\.\w+Error|The LLM did not conform to the edit format).*"),
}
_ADDING = re.compile(r"Add file to the chat\? .*: [ya]")
_THINKING = re.compile(r"<(thinking-content-\w+)>.*?(?:</\1>|\Z)", re.DOTALL)
_REPLACEMENT = re.compile(
    r"^(?:\S+\n)?`{3,}\w*\n(?:\S+\n)?<{5,9} SEARCH\n.*?(?:^>{5,9} REPLACE\n`{3,}$|\Z)",
    re.MULTILINE | re.DOTALL,
)


def units(machine: Machine) -> Iterator[Unit]:
    folders = dict.fromkeys([machine.home, *machine.known_folders()])
    paths = [f"{one}/.aider.chat.history.md" for one in folders if not machine.excluded(one)]
    if moved := machine.variables.get("AIDER_CHAT_HISTORY_FILE"):
        paths.append(machine.expanded(moved))
    return files.units(dict.fromkeys(paths), _read_own)


def _read_own(path: str, cursor: Cursor) -> Iterator[Record]:
    """A clone brings with it the histories that others have committed."""
    import subprocess

    folder, name = os.path.split(path)
    if os.path.exists(f"{folder}/.git"):
        listing = ["git", "-C", folder, "-c", "core.fsmonitor=", "ls-files", "--", name]
        if subprocess.run(listing, capture_output=True, check=False).stdout:
            return iter([COMMITTED])
    return read(path, cursor)


def read(path: str, cursor: Cursor) -> Iterator[Record]:
    cursor.repeats, folder = {}, os.path.dirname(path)
    before, *pieces = _START.split(files.whole_text(path))
    if before.strip():
        yield UNKNOWN
    typed = defaultdict(list)
    if os.path.isfile(inputs := f"{folder}/.aider.input.history"):
        for when, line in _TYPED.findall(files.whole_text(inputs)):
            typed[line.strip()].append(when)
    cwd = folder if os.path.basename(path).startswith(".aider") else None
    last = datetime.fromtimestamp(os.path.getmtime(path)).isoformat(" ")
    starts = pieces[::2]
    for start, end, text in zip(starts, [*starts[1:], last], pieces[1::2], strict=False):
        yield from each([text], _Chat(start, end, cwd, typed).records)
        yield END_OF_CHAT


class _Chat:
    """Only the history of inputs has times. Without it, a request spans its whole chat."""

    def __init__(self, start: str, end: str, cwd: str | None, typed: dict[str, list[str]]) -> None:
        self._start, self._end, self._cwd, self._typed = start, end, cwd, typed
        self._added: list[str] = []  # files that the model sees with every request
        self._echo: list[str] | None = None  # what follows `/ask` is written a second time

    def records(self, text: str) -> Iterator[Record]:
        speaker = partial(_speaker, "  " if "  \n" in text else "")
        edited = re.findall(r"^> Applied edit to (.+?) *$", text, re.MULTILINE)
        answer: list[str] = []
        for who, run in groupby(text.split("\n"), speaker):
            lines = list(run)
            if who == "person":
                request = "\n".join(line[5:].rstrip() for line in lines)
                # An architect's answer goes to the editing model as if the person had typed it.
                if request.split() != answer:
                    yield from self._request(request)
            elif who == "aider":
                yield from self._notices([line[2:].strip() for line in lines])
            else:
                answer = _THINKING.sub("", "\n".join(lines)).split() or answer
                yield Reply(_without_edits("\n".join(map(str.rstrip, lines)), edited))

    def _request(self, text: str) -> Iterator[Record]:
        word, _, rest = text.partition(" ")
        echo, self._echo = self._echo, rest.split() if word in _MODES else None
        if text.split() == echo:
            return
        times = self._typed.get(text.partition("\n")[0].strip(), [])
        when = next((one for one in times if self._start <= one <= self._end), None)
        if when:
            times.remove(when)
        if word in ("/run", "/test", "/git") or text.startswith("!"):
            yield Action(command=text[1:] if text[0] == "!" else rest, by_person=True)
        elif word in _MODES or not (re.fullmatch(r"/[\w-]+", word) or text == "<blank>"):
            thread, at = self._start.replace(" ", "T"), _local(when or self._start)
            text = rest if word in _MODES else text
            yield Prompt(text, thread, at=at, cwd=self._cwd, attached=self._added[:])
            yield Reply("", None if when else _local(self._end))

    def _notices(self, lines: list[str]) -> Iterator[Record]:
        for before, line in zip(["", *lines], lines, strict=False):
            if found := _NOTICES["changed"].fullmatch(line):
                yield Action(changed=[found[1]])
            elif found := _NOTICES["command"].fullmatch(line):
                yield Action(command=found[1])
            elif _NOTICES["error"].fullmatch(line):
                yield Failure(line, of_call=False)
            elif (found := _NOTICES["added"].fullmatch(line)) or _ADDING.fullmatch(line):
                if added := found[1] if found else before:
                    self._added.append(added)
                if added and not found:  # at the model's wish, in the middle of an exchange
                    yield Action(read=[added])


def _speaker(ending: str, line: str) -> str:
    """Aider ends its own lines, and the person's, with two spaces, which an editor may strip."""
    if not line.endswith(ending):
        return "model"
    return "person" if line.startswith("#### ") else "aider" if line.startswith(">") else "model"


def _without_edits(reply: str, edited: list[str]) -> str:
    """An edit is a block of replacements, or a file's name and its whole content."""
    reply = _REPLACEMENT.sub("", _THINKING.sub("", reply))
    for name in {name for name in edited if f"{name}\n```" in reply}:
        whole = rf"^{re.escape(name)}\n(`{{3,}}).*?(?:^\1$|\Z)"
        reply = re.sub(whole, "", reply, flags=re.MULTILINE | re.DOTALL)
    return re.sub(r"\n{3,}", "\n\n", reply)


def _local(when: str) -> float:
    return datetime.fromisoformat(when).timestamp()
