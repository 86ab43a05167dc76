"""The review queue at a terminal, one item and one key at a time."""

from __future__ import annotations

import os
import sys
import textwrap
from collections import Counter
from itertools import zip_longest

from buffer.api.review import Amend, Confirm, Reject, Review, Ruled, Waiting
from buffer.cli.keys import one_key
from buffer.cli.terminal import one_line, printable, warn
from buffer.errors import Conflict, Refused
from buffer.phrases import REMOVALS
from buffer.records import Memory
from engram.cli import render, shared
from engram.cli.changes_walk import count_changes, to_settle, walk_changes
from engram.cli.editor import edited

_HEADINGS = {
    "new": "{agent} wrote this",
    "replace": "{agent} proposes to replace a memory with this",
    **{reason: f"{{agent}} proposes to {what}" for reason, (what, _) in REMOVALS.items()},
    "conflict": "This version has a rival",
    "wrong": "This was called wrong",
}
_KEYS = {
    **{
        reason: f"[c]onfirm: {yes.lower()} it  [r]eject: keep it  [e]dit  [s]kip  [q]uit"
        for reason, (_, yes) in REMOVALS.items()
    },
    "conflict": "[c]onfirm: keep only this  [r]eject  [e]dit  [s]kip  [q]uit",
}
_USUAL_KEYS = "[c]onfirm  [r]eject  [e]dit  [s]kip  [q]uit"
_MARKS = {"removed": ("[-{}-]", "red"), "added": ("{{+{}+}}", "green")}
_NARROWEST_FOR_COLUMNS = 70
_COLUMN_LINES = 6


def walk(request: Review) -> None:
    tally: Counter[str] = Counter()
    skipped: list[str] = []
    changes = 0 if request.kind or request.agent else count_changes(request.project)
    while True:
        queue = shared.do(request.but(limit=1, skipped=skipped))
        for notice in queue["notices"]:
            warn(notice)
        if not queue["items"]:
            changes = changes and walk_changes(request.project)
            break
        (item,) = queue["items"]
        print(f"\n{_described(item, queue['total'] - len(queue['skipped']))}")
        try:
            status = _settle(item)
        except Conflict as conflict:  # it is shown again, as it is now
            warn(str(conflict))
            continue
        if status is None:
            break
        tally[status] += 1
        if status == "skipped":
            skipped.append(item["version"])
    done = ", ".join(f"{count} {status}" for status, count in tally.items() if count)
    left = f"{queue['total']:,} still waiting." if queue["total"] else "Nothing waits for review."
    if changes:
        left = f"{left if queue['total'] else ''} {to_settle(changes)}".lstrip()
    print(f"\n{done}. {left}" if done else left)


def _settle(item: Waiting) -> str | None:
    """What became of the item, or None to stop."""
    while True:
        key = one_key(render.styled(_KEYS.get(item["reason"], _USUAL_KEYS), "bold"), "cresq")
        if key in ("q", "s", ""):
            return "skipped" if key == "s" else None
        try:
            if answer := _rule(item, key):
                print(render.styled(shared.outcome(answer), "green"))
                return answer["status"]
        except Conflict:
            raise
        except Refused as refusal:
            warn(str(refusal))


def _rule(item: Waiting, key: str) -> Ruled | None:
    if key == "c":
        return shared.do(Confirm(id=item["id"], seen=item["seen"]))
    if key == "r":
        return shared.do(Reject(id=item["id"], seen=item["seen"], why=_why()))
    with edited(item["memory"]["text"]) as text:
        if text.strip() == item["memory"]["text"].strip():
            warn("The text is unchanged.")
            return None
        return shared.do(Amend(id=item["id"], seen=item["seen"], text=text, why=_why()))


def _why() -> str:
    print("Why? (Enter to leave it out) ", end="", flush=True)
    return sys.stdin.buffer.readline().decode(errors="replace")


def _described(item: Waiting, left: int) -> str:
    memory = item["memory"]
    facts = [f"{left:,} left", f"recalled {item['recalls']:,}×" if item["recalls"] else ""]
    heading = render.styled(one_line(_HEADINGS[item["reason"]].format(agent=item["agent"])), "bold")
    lines = [f"{heading}  {render.styled(' · '.join(filter(None, facts)), 'dim')}"]
    lines.append(render.card(memory))
    if item["against"]:
        lines += [f"Against {_label(item['against'][-1])}:", textwrap.indent(_diff(item), "  ")]
    if item["reason"] == "redact":
        lines.append(textwrap.indent(_diff(item), "  "))
    for vote in item["feedback"]:
        note = f": {vote['note']}" if vote["note"] else ""
        lines.append(one_line(f"{vote['agent']} says {vote['vote']}{note}"))
    lines += [_side_by_side(memory, other) for other in (*item["against"][:-1], *item["similar"])]
    return "\n".join(lines)


def _label(memory: Memory) -> str:
    return one_line(f"{memory['id'][:8]} ({memory['trust']}, {memory['agent']})")


def _diff(item: Waiting) -> str:
    """Marked as well as coloured. Other fields count too: a proposal may change only those."""
    parts = []
    for run in item["diff"]:
        mark, colour = _MARKS.get(run["change"], ("{}", None))
        text = mark.format(printable(run["text"]))
        parts.append(render.styled(text, colour) if colour else text)
    old, new = (item["against"] or [item["memory"]])[-1], item["memory"]
    for name in ("kind", "project", "tags", "data", "expires"):
        if old.get(name) != new.get(name):
            parts.append("\n" + one_line(f"{name}: {old.get(name)} → {new.get(name)}"))
    return "".join(parts)


def _side_by_side(memory: Memory, other: Memory) -> str:
    width = os.get_terminal_size(1).columns or 80
    heading = f"{str(other.get('relation', 'rival')).capitalize()}: {_label(other)}"
    if width < _NARROWEST_FOR_COLUMNS:
        return f"{render.styled(heading, 'dim')}\n  {one_line(other['text'], 300)}"
    half = (width - 6) // 2
    left, right = (
        textwrap.wrap(one_line(each["text"], 2000), half, max_lines=_COLUMN_LINES, placeholder=" …")
        for each in (memory, other)
    )
    rows = [f"  {a:{half}} │ {b}" for a, b in zip_longest(left, right, fillvalue="")]
    return "\n".join([render.styled(f"  {'This':{half}} │ {heading}", "dim"), *rows])
