"""`engram history`"""

from __future__ import annotations

from buffer.api.reading import History, Past
from buffer.cli.command import Args, Command
from buffer.cli.terminal import one_line
from buffer.phrases import local_time
from engram.cli import groups, render, shared


def history(args: Args) -> None:
    shared.output(args, shared.read(shared.targeted(History(), args)), _as_text)


def _as_text(answer: Past) -> str:
    entries = [
        (each["written"], render.memories([each]) if "text" in each else f"{each['id'][:8]} erased")
        for each in answer["versions"]
    ]
    for change in answer["changes"]:
        author = f" by {change['agent']} ({change['trust']})" if change["agent"] else ""
        what = f"called {change['vote']}" if "vote" in change else change["type"]
        note = f": {change['note']}" if "note" in change else ""
        text = one_line(f"{what}{author}, {local_time(change['time'])}{note}")
        entries.append((change["time"], render.styled(text, "dim")))
    return "\n".join(text for _, text in sorted(entries))


COMMAND = Command(
    "List every version of a memory, oldest first.",
    history,
    arguments="[ID]",
    options=shared.TARGET,
    example="engram history 3f9a1c2e",
    group=groups.FIND,
)
