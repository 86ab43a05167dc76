"""`engram pick`"""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING

from buffer.api.reading import Recent, Search
from buffer.api.request import MOST_HITS
from buffer.cli.command import Args, Command
from buffer.cli.terminal import one_line, printable
from buffer.errors import Refused
from buffer.phrases import local_time
from buffer.records import Memory
from engram.cli import shared

if TYPE_CHECKING:
    from engram.cli.picker import Choices

_ROWS = 30


def pick(args: Args) -> int:
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise Refused("it needs a terminal; in a script, use `engram search --kind command`")
    from engram.cli.picker import Picker

    # The shell takes what is printed, so the list is drawn where errors go.
    with open(os.dup(1), "w", encoding="utf-8") as result:
        os.dup2(2, 1)
        chosen = Picker("Past commands", one_line(" ".join(args.words)), _commands).choose()
        if chosen:
            print(printable(chosen), file=result)
    return 0 if chosen else 1


def _commands(words: str) -> Choices:
    from engram.cli.picker import Choices

    scope = {"kind": ["command"], "all_projects": True, "glance": True}
    hits: list[Memory]
    if words.strip():
        found = shared.read(Search(query=words, limit=_ROWS).but(**scope))
        hits, notices = [*found["hits"]], found["notices"]
        remark = "No command matches well." if found["verdict"] == "none" else ""
    else:
        latest = shared.read(Recent(limit=MOST_HITS).but(**scope))
        hits, notices = latest["hits"], latest["notices"]
        remark = "" if hits else "No commands are stored. `engram scan` reads your shell's history."
    rows: dict[str, str] = {}
    for hit in hits:
        rows.setdefault(hit["text"], _about(hit))
    return Choices([*rows.items()], " ".join([remark, *notices]).strip())


def _about(command: Memory) -> str:
    failed = "failed" if command["data"].get("exit") else None
    day = local_time(command["at"], "%Y-%m-%d")
    return " · ".join(filter(None, [failed, command["project"], day]))


PICK = Command(
    "Search past commands by meaning as you type, and print the one that you choose.",
    pick,
    arguments="[WORDS...]",
    example='engram pick\neval "$(engram shell-init bash --key alt-j)"    # puts it on a key',
)
