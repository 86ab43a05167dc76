"""The transcripts that Windsurf writes while one of its transcript hooks is set."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from buffer.records import Foreign
from scanners import files
from scanners.machine import Machine
from scanners.records import Cursor, Failure, Prompt, Record, Reply, Unit, each, text_of
from scanners.tools import action


def units(machine: Machine) -> Iterator[Unit]:
    return files.units(files.matching(f"{machine.home}/.windsurf/transcripts", "*.jsonl"), read)


def read(path: str, cursor: Cursor) -> Iterator[Record]:
    return each(files.new_lines(path, cursor, {}), partial(_records, Path(path).stem))


def _records(thread: str, step: Foreign) -> Iterator[Record]:
    kind = step["type"]
    details = step[kind]
    if kind == "user_input":
        yield Prompt(text_of(details["user_response"]), thread)
    elif kind == "planner_response":
        yield Reply(text_of(details.get("response")))
    else:
        yield action("edit" if kind == "code_action" else kind, details)
        if details.get("exit_code"):
            yield Failure(text_of(details.get("output")))
