"""`engram review`"""

from __future__ import annotations

from buffer import caller
from buffer.api.review import Review, Waiting
from buffer.cli.command import JSON, Args, Command, Option
from buffer.cli.terminal import one_line
from engram.cli import groups, render, shared


def review(args: Args) -> None:
    request = shared.filtered(Review(), args)
    if caller.is_person() and not any(map(args.has, ("json", "list", "limit"))):
        from engram.cli.review_walk import walk

        walk(request)
        return
    answer = shared.do(
        request.but(limit=args.number("limit", Review.limit), similar=args.has("json"))
    )
    waiting = f"{answer['total']:,} waiting. A person rules on them in `engram review`."
    shared.output(args, answer, "\n".join(map(_line, answer["items"])), waiting)


def _line(item: Waiting) -> str:
    """The reason, and then a memory's line with the id to rule on."""
    proposed = item["memory"] | {"id": item["id"], "agent": item["agent"] or caller.UNKNOWN}
    return f"{one_line(item['reason'])}\t{render.line(proposed)}"


COMMAND = Command(
    "Go through what agents wrote or proposed: confirm, reject, edit or skip, by single keys.",
    review,
    options=[
        Option("--list", "only list the queue, as it does when piped"),
        Option("-n --limit N", "list this many (default 10, at most 100)"),
        *(option for name, option in shared.FILTERS.items() if name in Review.fields),
        JSON,
    ],
    example="engram review\nengram review --project shop --list",
    group=groups.CHANGE,
)
