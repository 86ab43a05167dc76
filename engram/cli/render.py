"""Memories as text: one line each when piped, and cards on a terminal."""

from __future__ import annotations

import os
import sys

from buffer.cli.terminal import one_line, printable
from buffer.excerpts import excerpt
from buffer.kinds import DATED_KINDS
from buffer.phrases import author, local_time, marks, plain
from buffer.typed import cast
from engram.cli import details

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from buffer.api.cures import Cure
    from buffer.api.reading import Hit
    from buffer.records import Memory, Trust


_STYLES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}
_CARD_LINES = 6
_CARD_CHARACTERS, _PASSAGE_LINES = 500, 40
_PIPED_CHARACTERS = 1000


def styled(text: str, style: str) -> str:
    plain = not sys.stdout.isatty() or os.environ.get("NO_COLOR") or os.getenv("TERM") == "dumb"
    return text if plain else f"\x1b[{_STYLES[style]}m{text}\x1b[0m"


def trust(level: Trust) -> str:
    return styled(level, "green" if level == "confirmed" else "yellow")


def memories(found: Sequence[Memory]) -> str:
    if sys.stdout.isatty():
        return "\n\n".join(card(memory, _CARD_LINES) for memory in found)
    return "\n".join(map(line, found))


def hits(found: Sequence[Hit]) -> str:
    """A search always has its nearest. On a terminal, they do not pass for answers."""
    if not sys.stdout.isatty():
        return memories(found)
    nearest = [
        f"{styled(hit['id'][:8], 'cyan')}  {one_line(hit['text'], _columns() - 13)}"
        for hit in found
        if hit["match"] == "none"
    ]
    rest = "\n  ".join([styled("Near, but no match:", "dim"), *nearest]) if nearest else ""
    matches = memories([hit for hit in found if hit["match"] != "none"])
    return "\n\n".join(filter(None, [matches, rest]))


def line(memory: Memory) -> str:
    """Tab-separated: id, time, kind, project, agent, trust, text."""
    labels = [memory["kind"] + _remarks(memory), memory["project"] or "-", memory["agent"]]
    fields = [memory["id"][:8], local_time(memory["at"]), *map(one_line, labels), memory["trust"]]
    return "\t".join([*fields, one_line(excerpt(memory, _PIPED_CHARACTERS), _PIPED_CHARACTERS)])


def card(memory: Memory, most_lines: int | None = None) -> str:
    at_terminal = sys.stdout.isatty()
    who = f"by {author(memory['agent'])}" if at_terminal else memory["agent"]
    labels = [memory["project"], memory.get("branch"), who, local_time(memory["at"])]
    heading = [
        styled(memory["id"][:8], "cyan"),
        styled(memory["kind"] + _remarks(memory), "bold"),
        trust(memory["trust"]),
        styled(one_line(" · ".join(filter(None, labels))), "dim"),
    ]
    chosen = details.for_a_person if at_terminal else details.every_field
    fields = chosen(memory, whole=most_lines is None)
    width = most_lines and 200
    notes = [one_line(f"{name}: {plain(value)}", width) for name, value in fields.items()]
    text = memory["text"]
    if most_lines and "passages" in memory:
        text, most_lines = excerpt(memory, _CARD_CHARACTERS).replace("\n\n", "\n"), _PASSAGE_LINES
    body = [*_body(text, most_lines), *(styled(note, "dim") for note in notes)]
    return "\n  ".join(["  ".join(heading), *body])


def cures(found: Sequence[Cure]) -> str:
    return "\n\n".join(map(_cure, found))


def _cure(cure: Cure) -> str:
    labels = " · ".join(filter(None, [cure["project"], cure["agent"], local_time(cure["at"])]))
    heading = [styled(cure["id"][:8], "cyan"), styled(f"same {cure['same']}", "bold")]
    rows = [("failed", cure["command"]), ("error", cure["error"])]
    rows += [("then", step) for step in cure["then"]]
    if cure["command"]:
        rows.append(("passed", "after that" if cure["then"] else "with nothing recorded between"))
    rows.append(("said", cure["said"]))
    lines = [
        f"{styled(f'{name:6}', 'dim')}  {one_line(text, _PIPED_CHARACTERS)}"
        for name, text in rows
        if text
    ]
    heading += [trust(cure["trust"]), styled(one_line(labels), "dim")]
    return "\n  ".join(["  ".join(heading), *lines])


def beyond_reach(places: list[str]) -> str:
    return "\n  ".join(["Engram cannot erase it from:", *map(one_line, places)])


def _columns() -> int:
    return max(os.get_terminal_size(sys.stdout.fileno()).columns or 80, 23)


def _body(text: str, most_lines: int | None) -> list[str]:
    lines = printable(text).split("\n")
    if sys.stdout.isatty():
        import textwrap

        width = _columns() - 3
        shown = [each[: width * (most_lines + 1)] for each in lines] if most_lines else lines
        lines = [part for each in shown for part in textwrap.wrap(each, width) or [""]]
    if most_lines and len(lines) > most_lines:
        return [*lines[:most_lines], styled("… (`engram show` has the rest)", "dim")]
    return lines


def _remarks(memory: Memory) -> str:
    repeats = memory.get("count", 1)  # a search counts them
    remarks = "" if repeats == 1 else f" ×{repeats}"
    if failures := memory.get("failures"):
        last = cast("Hit", memory)["exits"][-1]
        remarks += f" ({failures} failed{', the last passed' if str(last) == '0' else ''})"
    if memory["kind"] in DATED_KINDS:
        from buffer.dates.schedule import finished

        if finished(memory["data"]):
            remarks += " (done)"
    for path, change in memory.get("file_changes", {}).items():
        remarks += one_line(f" ({path} {change})")
    remarks += "".join(f" ({mark})" for mark in marks(memory))
    return remarks + ("" if memory["state"] == "current" else f" ({memory['state']})")
