"""The agenda and the summary as plain text, for a terminal or a chat."""

from __future__ import annotations

from buffer.api.agenda import Item, Items, Lately, Work
from buffer.cli.terminal import one_line
from buffer.phrases import author, plural
from buffer.records import Memory

_WIDTH = 160
_NO_PROJECT = "(no project)"


def agenda_text(answer: Items) -> str:
    return "\n".join([*map(item_line, answer["hits"]), *_more(answer["more"])]) or "Nothing is due."


def item_line(item: Item) -> str:
    remark = "appointment" if item["kind"] == "appointment" else None
    text = said(item, "overdue" if item["overdue"] else remark, item["project"])
    return f"{item['id'][:8]}  {item['when']}  {text}"


def brief_text(brief: Lately) -> str:
    decisions = [
        line
        for group in brief["decisions"]
        for line in (
            one_line(group["project"] or _NO_PROJECT),
            *(f"  {hit['id'][:8]}  {_decision(hit)}" for hit in group["hits"]),
        )
    ]
    waiting = brief["review"]
    sections = {
        "Decisions": decisions + _more(brief["more"]["decisions"]),
        "Who did what": [*map(_activity, brief["activity"])],
        "Done": [*map(_done, brief["done"]), *_more(brief["more"]["done"])],
        "Due": [*map(item_line, brief["due"]), *_more(brief["more"]["due"])],
        "Review": [f"{waiting} waiting; see `engram review`"] if waiting else [],
    }
    parts = ["\n  ".join([title, *lines]) for title, lines in sections.items() if lines]
    quiet = ["Nothing new, and nothing is due."]
    return "\n\n".join([f"Since {brief['since_shown']}", *(parts or quiet)])


def said(memory: Memory, *remarks: str | None) -> str:
    """What no person wrote or ratified is marked as such."""
    trust = f"evidence from {author(memory['agent'])}" if memory["trust"] == "evidence" else None
    aside = one_line(", ".join(filter(None, [*remarks, trust])), _WIDTH)
    return one_line(memory["text"], _WIDTH) + (f"  ({aside})" if aside else "")


def _decision(memory: Memory) -> str:
    why = memory["data"].get("why")
    return said(memory | {"text": f"{memory['text']} — {why}"} if why else memory)


def _done(memory: Memory) -> str:
    who = author(str(memory["data"].get("done_by", memory["agent"])))
    return f"{memory['id'][:8]}  {said(memory, f'done by {who}', memory['project'])}"


def _activity(entry: Work) -> str:
    counts = ", ".join(plural(n, kind) for kind, n in entry["kinds"].items())
    where = f" in {entry['project']}" if entry["project"] else ""
    latest = one_line(entry["latest"]["text"], _WIDTH // 2)
    return one_line(f"{author(entry['agent'])}{where}: {counts}; last: {latest}")


def _more(count: int) -> list[str]:
    return [f"… and {count} more"] if count else []
