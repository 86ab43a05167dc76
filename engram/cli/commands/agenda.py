"""`engram agenda`"""

from __future__ import annotations

import sys

from buffer.cli.command import JSON, Command, Option
from buffer.cli.terminal import one_line, warn
from buffer.wire import Json
from engram.cli import groups, render, shared

_NOT_FOR_THE_FUTURE = ("since", "until", "as_of", "source", "thread")
_PIPED_CHARACTERS = 1000


def agenda(args: Json) -> None:
    from buffer.dates import zones

    params = shared.filter_params(args | dict.fromkeys(_NOT_FOR_THE_FUTURE))
    params |= {"until": args["until"], "on": args["on"], "zone": zones.local_name()}
    answer = shared.ask("agenda", params)
    shared.output(args, answer, _by_day if sys.stdout.isatty() else _lines)
    if not args["json"] and answer["more"]:
        warn(f"{answer['more']} more are not shown.")
    elif not args["json"] and not answer["hits"]:
        warn("Nothing is due.")


def _lines(answer: Json) -> str:
    """Tab-separated: id, date, kind, project, agent, trust, text."""
    return "\n".join(
        "\t".join(
            one_line(field, _PIPED_CHARACTERS)
            for field in (
                *(item["id"][:8], item["when"], item["kind"] + " (overdue)" * item["overdue"]),
                *(item["project"] or "-", item["agent"], item["trust"], item["text"]),
            )
        )
        for item in answer["hits"]
    )


def _by_day(answer: Json) -> str:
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
            heading += " (today)" * (heading == day_of(time.time()))
            when = item["when"][len("Sat 2027-01-09") :].strip(", ")
        else:
            heading, when = "No date", ""
        remarks = ["appointment"] * (item["kind"] == "appointment")
        fields = [
            render.styled(item["id"][:8], "cyan"),
            when,
            said(item, *remarks, item["project"]),
        ]
        days.setdefault(heading, []).append("  ".join(filter(None, fields)))
    return "\n\n".join(
        "\n  ".join([render.styled(heading, "red" if heading == "Overdue" else "bold"), *lines])
        for heading, lines in days.items()
    )


COMMAND = Command(
    "List open tasks and coming appointments, soonest first.",
    agenda,
    options=[
        Option("--until DATE", "only what is due by then: friday, 2w, 9 Jan"),
        Option("--on DATE", "only what falls on that day"),
        Option("-n --limit N", "how many (default and at most 100)"),
        *(option for option in shared.FILTERS if option.name not in _NOT_FOR_THE_FUTURE),
        JSON,
    ],
    example="engram agenda --until friday\nengram agenda --on tuesday --all-projects",
    group=groups.ORGANISE,
)
