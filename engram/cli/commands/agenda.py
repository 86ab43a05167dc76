"""`engram agenda` and `brief`"""

from __future__ import annotations

import sys

from buffer.api.agenda import Agenda, Brief, Item, Items
from buffer.cli.command import JSON, Args, Command, Option
from buffer.cli.terminal import one_line
from buffer.project import current_place
from engram.cli import render, shared

_NOT_FOR_THE_FUTURE = ("since", "until", "as_of", "source", "thread", "failed", "folder", "file")
_PIPED_CHARACTERS = 1000


def agenda(args: Args) -> None:
    from buffer.dates import zones

    limit = args.number("limit", Agenda.limit)
    request = Agenda(on=args.text("on"), limit=limit, zone=zones.local_name(), here=current_place())
    answer = shared.read(shared.filtered(request, args))
    more = f"{answer['more']} more are not shown." if answer["more"] else ""
    text = _by_day if sys.stdout.isatty() else "\n".join(map(_line, answer["hits"]))
    shared.output(args, answer, text, more if answer["hits"] else "Nothing is due.")


def _line(item: Item) -> str:
    """Tab-separated: id, date, kind, project, agent, trust, text."""
    kind = item["kind"] + (" (overdue)" if item["overdue"] else "")
    labels = [item["id"][:8], item["when"], kind, item["project"] or "-", item["agent"]]
    return "\t".join(
        one_line(each, _PIPED_CHARACTERS) for each in (*labels, item["trust"], item["text"])
    )


def _by_day(answer: Items) -> str:
    import time

    from buffer import clock
    from engram.features.agenda.text import said

    def day_of(epoch_seconds: float) -> str:
        return time.strftime("%A %Y-%m-%d", time.localtime(epoch_seconds))

    days: dict[str, list[str]] = {}
    for item in sorted(answer["hits"], key=lambda item: not item["overdue"]):
        if item["overdue"]:
            heading, when = "Overdue", item["when"]
        elif item["due"]:
            heading = day_of(clock.seconds(item["due"]))
            if heading == day_of(time.time()):
                heading += " (today)"
            when = item["when"][len("Sat 2027-01-09") :].strip(", ")
        else:
            heading, when = "No date", ""
        kind = "appointment" if item["kind"] == "appointment" else None
        fields = [render.styled(item["id"][:8], "cyan"), when, said(item, kind, item["project"])]
        days.setdefault(heading, []).append("  ".join(filter(None, fields)))
    return "\n\n".join(
        "\n  ".join([render.styled(heading, "red" if heading == "Overdue" else "bold"), *lines])
        for heading, lines in days.items()
    )


AGENDA = Command(
    "List open tasks and coming appointments, soonest first.",
    agenda,
    options=[
        Option("--until DATE", "only what is due by then: friday, 2w, 9 Jan"),
        Option("--on DATE", "only what falls on that day"),
        Option("-n --limit N", "how many (default and at most 100)"),
        *shared.filters_but(*_NOT_FOR_THE_FUTURE),
        JSON,
    ],
    example="engram agenda --until friday\nengram agenda --on tuesday --all-projects",
)


def brief(args: Args) -> None:
    from buffer.dates import zones

    request = Brief(zone=zones.local_name(), text=not args.has("json"))
    shared.output(args, shared.read(shared.filtered(request, args)), lambda answer: answer["text"])


BRIEF = Command(
    "Sum up: decisions by project, who did what, what is due this week and what awaits review.",
    brief,
    options=[
        Option("--since TIME", "from a date, or a time ago such as 3d (default: 24h)"),
        Option("--project NAME", "only this project (default: all)"),
        JSON,
    ],
    example="engram brief\nengram brief --since monday --project shop",
)
