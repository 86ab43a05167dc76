"""`engram search`"""

from __future__ import annotations

import sys

from buffer.api.reading import Search
from buffer.cli.command import JSON, Args, Command, Option
from buffer.cli.terminal import print_json, printable, warn
from buffer.home import Home
from buffer.observation import utf8_size
from buffer.project import current_place
from engram.cli import groups, render, shared

_VERDICT_STYLES = {"strong": "green", "weak": "yellow", "none": "red"}
_DOWNLOAD_PATIENCE = 5


def search(args: Args) -> None:
    utf8_size(query := " ".join(args.words), "the query")
    limit, explain = args.number("limit", Search.limit), args.has("explain")
    request = Search(query=query, limit=limit, explain=explain, here=current_place())
    answer = shared.read(request := shared.filtered(request, args))
    if answer.get("model") == "downloading":
        from engram.cli.progress import wait_for_download

        wait_for_download(Home(), _DOWNLOAD_PATIENCE)
        answer = shared.read(request)
    if args.has("json"):
        print_json(answer)
        return
    hits = [hit | {"data": hit["data"] | hit.get("explain", {})} for hit in answer["hits"]]
    if hits:
        print("\n\n".join(map(render.card, hits)) if explain else render.memories(hits))
    if sys.stdout.isatty():
        verdict = render.styled(answer["verdict"], _VERDICT_STYLES[answer["verdict"]])
        print(("\n" if hits else "") + f"{verdict}: {printable(answer['advice'])}")
    elif answer["verdict"] != "strong" or answer["notices"]:
        warn(f"{answer['verdict']}: {answer['advice']}")


COMMAND = Command(
    "Find memories by meaning and by words, and say how well they match.",
    search,
    arguments="QUERY...",
    options=[
        shared.LIMIT,
        *shared.FILTERS.values(),
        Option("--explain", "show why each hit ranked"),
        JSON,
    ],
    example='engram search "why did we drop Redis" --kind decision',
    group=groups.FIND,
)
