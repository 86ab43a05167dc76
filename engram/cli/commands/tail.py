"""`engram tail`"""

from __future__ import annotations

import sys

from buffer import client, wire
from buffer.api.upkeep import Ping
from buffer.cli.command import JSON, Args, Command, Option
from buffer.cli.terminal import one_line, print_json
from buffer.errors import Unavailable
from buffer.home import Home
from buffer.phrases import local_time
from buffer.records import Event
from engram.cli import shared


def tail(args: Args) -> None:
    last = args.number("limit", 10)
    shared.do(Ping())
    unfinished = b""
    path = f"/v1/events?last={last}&follow={int(args.has('follow'))}"
    for piece in client.stream(Home(), "GET", path):
        *lines, unfinished = (unfinished + piece).split(b"\n")
        for event in map(wire.loads, lines):
            if args.has("json"):
                print_json(event)
            else:
                print(_as_text(event))
        sys.stdout.flush()
    if args.has("follow") or unfinished:
        raise Unavailable("the daemon stopped")


def _as_text(event: Event) -> str:
    body = event["body"]
    subject = body.get("text") or " ".join(
        body.get("refs") or [t[:8] for t in body.get("targets", ())]
    )
    fields = [event["id"][:8], local_time(event["time"]), event["type"]]
    return "\t".join(one_line(each, 200) for each in (*fields, body.get("agent", "-"), subject))


TAIL = Command(
    "Print the log's last events.",
    tail,
    options=[
        Option("-f --follow", "keep printing events as they land"),
        Option("-n --limit N", "how many to begin with (default 10)"),
        JSON,
    ],
    example="engram tail -f",
)
