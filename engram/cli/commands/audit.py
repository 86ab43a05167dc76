"""`engram audit`"""

from __future__ import annotations

import sys

from buffer.api.audit import Audit, Recall, Recalls, Surfaced
from buffer.cli.command import JSON, Args, Command, Option
from buffer.cli.terminal import one_line
from buffer.phrases import local_time
from engram.cli import render, shared


def audit(args: Args) -> None:
    request = Audit(memory=args.text("memory"), limit=args.number("limit", Audit.limit))
    answer = shared.do(shared.filtered(request, args))
    shared.output(
        args, answer, _as_text, "" if answer["traces"] else "No recall on record matches."
    )


def _as_text(answer: Recalls) -> str:
    if sys.stdout.isatty():
        return "\n\n".join(map(_card, answer["traces"]))
    return "\n".join(map(_line, answer["traces"]))


def _line(trace: Recall) -> str:
    """Tab-separated: time, agent, operation, project, verdict, query, hits."""
    hits = " ".join(f"{hit['id'][:8]}:{hit['trust']}" for hit in trace["hits"])
    fields = [
        one_line(trace[name] or "-")
        for name in ("agent", "operation", "project", "verdict", "query")
    ]
    return "\t".join([local_time(trace["time"]), *fields, hits])


def _card(trace: Recall) -> str:
    labels = [local_time(trace["time"]), trace["project"], trace["verdict"]]
    asked = f'{trace["operation"]} "{trace["query"]}"' if trace["query"] else trace["operation"]
    heading = [
        render.styled(one_line(trace["agent"]), "bold"),
        one_line(asked, 200),
        render.styled(one_line(" · ".join(filter(None, labels))), "dim"),
    ]
    return "\n  ".join(["  ".join(heading), *map(_hit, trace["hits"])])


def _hit(hit: Surfaced) -> str:
    since = "" if hit["state"] == "current" else f"(now {hit['state']}) "
    text = one_line(hit["text"] or "", 80)
    labels = [render.styled(hit["id"][:8], "cyan"), render.trust(hit["trust"])]
    return "  ".join([*labels, since + text]).rstrip()


AUDIT = Command(
    "List recalls, newest first: who asked what, and which memories surfaced at which trust.",
    audit,
    options=[
        Option("--memory ID", "only where a version of this memory surfaced"),
        Option("--agent NAME", "only what this agent asked"),
        shared.FILTERS["since"],
        shared.FILTERS["until"],
        Option("-n --limit N", "how many (default 20, at most 100)"),
        JSON,
    ],
    example="engram audit --agent codex --since 2h\nengram audit --memory 3f9a1c2e",
)
