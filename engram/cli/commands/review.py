"""`engram review`"""

from __future__ import annotations

from buffer import caller
from buffer.cli.command import JSON, Command, Option
from buffer.cli.terminal import one_line, warn
from buffer.wire import Json
from engram.cli import groups, render, shared


def review(args: Json) -> None:
    params = {name: args[name] for name in ("kind", "agent")}
    params["project"] = args["project"] and shared.absolute_project(args["project"])
    if caller.is_person() and not (args["json"] or args["list"] or args["limit"]):
        from engram.cli.review_walk import walk

        walk(params)
        return
    answer = shared.do("review", params | {"limit": args["limit"], "similar": bool(args["json"])})
    shared.output(args, answer, _as_text)
    if not args["json"]:
        warn(f"{answer['total']:,} waiting. A person rules on them in `engram review`.")


def _as_text(answer: Json) -> str:
    """The reason, and then a memory's line with the id to rule on."""
    return "\n".join(
        one_line(item["reason"]) + "\t" + render.line(item["memory"] | _proposer(item))
        for item in answer["items"]
    )


def _proposer(item: Json) -> Json:
    return {"id": item["id"], "agent": item["agent"] or caller.UNKNOWN}


COMMAND = Command(
    "Go through what agents wrote or proposed: confirm, reject, edit or skip, by single keys.",
    review,
    options=[
        Option("--list", "only list the queue, as it does when piped"),
        Option("-n --limit N", "list this many (default 10, at most 100)"),
        *(option for option in shared.FILTERS if option.name in ("project", "kind", "agent")),
        JSON,
    ],
    example="engram review\nengram review --project shop --list",
    group=groups.CHANGE,
)
