"""`engram audit`"""

from __future__ import annotations

import sys

from buffer import clock
from buffer.cli.command import JSON, Command, Option
from buffer.cli.terminal import one_line, warn
from buffer.phrases import local_time
from buffer.wire import Json
from engram.cli import groups, render, shared


def audit(args: Json) -> None:
    params = {name: args[name] for name in ("memory", "agent", "limit")}
    for name in ("since", "until"):
        params[name] = args[name] and clock.parse_time(args[name], end_of_day=name == "until")
    answer = shared.do("audit", params)
    shared.output(args, answer, _as_text)
    if not answer["traces"] and not args["json"]:
        warn("No recall on record matches.")


def _as_text(answer: Json) -> str:
    if sys.stdout.isatty():
        return "\n\n".join(map(_card, answer["traces"]))
    return "\n".join(map(_line, answer["traces"]))


def _line(trace: Json) -> str:
    """Tab-separated: time, agent, operation, project, verdict, query, hits."""
    names = ("agent", "operation", "project", "verdict", "query")
    hits = " ".join(f"{hit['id'][:8]}:{hit['trust']}" for hit in trace["hits"])
    fields = [one_line(trace[name] or "-") for name in names]
    return "\t".join([local_time(trace["time"]), *fields, hits])


def _card(trace: Json) -> str:
    labels = [local_time(trace["time"]), trace["project"], trace["verdict"]]
    asked = f'{trace["operation"]} "{trace["query"]}"' if trace["query"] else trace["operation"]
    heading = [
        render.styled(one_line(trace["agent"]), "bold"),
        one_line(asked, 200),
        render.styled(one_line(" · ".join(filter(None, labels))), "dim"),
    ]
    return "\n  ".join(["  ".join(heading), *map(_hit, trace["hits"])])


def _hit(hit: Json) -> str:
    trust = render.styled(hit["trust"], "green" if hit["trust"] == "confirmed" else "yellow")
    since = "" if hit["state"] == "current" else f"(now {hit['state']}) "
    text = one_line(hit["text"] or "", 80)
    return f"{render.styled(hit['id'][:8], 'cyan')}  {trust}  {since}{text}".rstrip()


COMMAND = Command(
    "List recalls, newest first: who asked what, and which memories surfaced at which trust.",
    audit,
    options=[
        Option("--memory ID", "only where a version of this memory surfaced"),
        Option("--agent NAME", "only what this agent asked"),
        *(option for option in shared.FILTERS if option.name in ("since", "until")),
        Option("-n --limit N", "how many (default 20, at most 100)"),
        JSON,
    ],
    example="engram audit --agent codex --since 2h\nengram audit --memory 3f9a1c2e",
    group=groups.CHANGE,
)
