"""The decisions and corrections that concern the files an agent has just read or edited."""

from __future__ import annotations

import os
from collections import defaultdict
from typing import cast

from buffer.api.reminders import AfterTool
from buffer.file_paths import located
from buffer.records import Memory
from buffer.shell_syntax import program_of, simple_commands, words_in
from engram.recall.file_lessons import lessons_about
from engram.recall.framing import Excerpt, Quotable, mark_of
from engram.recall.newer import with_newer
from engram.recall.reader import Reader
from engram.recall.selection import Selection

_READERS = ("cat", "sed", "head", "tail", "nl", "bat")  # Codex has no other way to read a file
_MOST_FILES = 6
_MOST_LESSONS = 4  # of a section. The same each time, so that a second read adds nothing


def lessons(reader: Reader, call: AfterTool, filters: Selection) -> dict[str, list[Quotable]]:
    sections: dict[str, list[Quotable]] = defaultdict(list)
    for path in (paths := _paths(call)):
        for title, found in lessons_about(reader, call, path, call.thread).items():
            about = [("on", os.path.basename(path))] if paths[1:] else []
            few = with_newer(reader, found[:_MOST_LESSONS], filters) if found else []
            sections[title] += [_quotable(each, about) for each in few]
    return sections


def _paths(call: AfterTool) -> list[str]:
    reading = (each for each in simple_commands(call.command) if program_of(each) in _READERS)
    words = (word for each in reading for word in words_in(each)[1:] if "\0" not in word)
    read = filter(os.path.isfile, (located(word, call.cwd) for word in words))
    named = (located(path, call.cwd) for path in call.files or () if "\0" not in path)
    return list(dict.fromkeys([*named, *read]))[:_MOST_FILES]


def _quotable(memory: Memory, quotes: list[tuple[str, str]]) -> Quotable:
    is_part = memory["kind"] == "exchange"
    mark = mark_of(memory["id"], memory["text"]) if is_part else memory["id"]
    return cast(Excerpt, {**memory, "quotes": quotes, "mark": mark})
