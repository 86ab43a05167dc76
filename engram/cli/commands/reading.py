"""`engram search`, `recent`, `show` and `history`"""

from __future__ import annotations

import os
import sys

from buffer import caller
from buffer.api.reading import Answer, History, Past, Recent, Search, Show, Shown
from buffer.cli.command import JSON, Args, Command, Option
from buffer.cli.terminal import one_line, print_json, printable, warn
from buffer.errors import UsageError
from buffer.home import Home
from buffer.observation import utf8_size
from buffer.phrases import author, local_time
from buffer.project import current_place
from engram.cli import render, shared

_VERDICT_STYLES = {"strong": "green", "weak": "yellow", "none": "red"}
_VERDICT_WORDS = {
    "strong": "A good match.",
    "weak": "Only loosely related. Other words may find more.",
    "none": "Nothing stored answers this.",
}
_DOWNLOAD_PATIENCE = 5
_NARROWING = [shared.LIMIT, *shared.FILTERS.values()]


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
    if cures := render.cures(answer.get("cures", ())):  # a pipe gets one line a memory, only
        print(f"{cures}\n", file=sys.stdout if sys.stdout.isatty() else sys.stderr)
    if hits:
        print("\n\n".join(map(render.card, hits)) if explain else render.hits(hits))
    if sys.stdout.isatty():
        verdict = render.styled(answer["verdict"], _VERDICT_STYLES[answer["verdict"]])
        print(("\n" if hits else "") + f"{verdict}: {printable(_advice(answer))}")
    else:
        warn(f"{answer['verdict']}: {_advice(answer)}")


def _advice(answer: Answer) -> str:
    """The answer's own advice is written for a model."""
    if caller.calling_agent():
        return shared.with_flags(answer["advice"])
    said = _VERDICT_WORDS[answer["verdict"]]
    return shared.with_flags(" ".join([said, *answer["notices"]]))


SEARCH = Command(
    "Find memories by meaning and by words, and say how well they match.",
    search,
    arguments="QUERY...",
    options=[*_NARROWING, Option("--explain", "show why each hit ranked"), JSON],
    example='engram search "why did we drop Redis" --kind decision',
)


def recent(args: Args) -> None:
    request = Recent(limit=args.number("limit", Recent.limit), here=current_place())
    if args.has("here"):
        if args.has("folder"):
            raise UsageError("give --here or --folder, not both")
        request.folder = os.curdir
    answer = shared.read(shared.filtered(request, args))
    shared.output(args, answer, lambda found: render.memories(found["hits"]))


RECENT = Command(
    "List the latest memories.",
    recent,
    options=[*_NARROWING, Option("--here", "only commands that were run here"), JSON],
    example="engram recent --agent codex --since 2d\nengram recent --failed --here",
)


def show(args: Args) -> None:
    answer = shared.read(shared.targeted(Show(around=args.has("around")), args))
    shared.output(args, answer, _with_surroundings)


def _with_surroundings(memory: Shown) -> str:
    before, after = map(render.memories, (memory.get("before", []), memory.get("after", [])))
    return "\n\n".join(filter(None, [before, render.card(memory), after]))


SHOW = Command(
    "Show one memory in full.",
    show,
    arguments="[ID]",
    options=[Option("--around", "also what came just before and after it"), *shared.TARGET],
    example="engram show 3f9a1c2e --around",
)


def history(args: Args) -> None:
    shared.output(args, shared.read(shared.targeted(History(), args)), _story)


def _story(answer: Past) -> str:
    entries = [
        (each["written"], render.memories([each]) if "text" in each else f"{each['id'][:8]} erased")
        for each in answer["versions"]
    ]
    for change in answer["changes"]:
        who = author(change["agent"] or "") if sys.stdout.isatty() else change["agent"]
        by = f" by {who} ({change['trust']})" if change["agent"] else ""
        what = f"called {change['vote']}" if "vote" in change else change["type"]
        note = f": {change['note']}" if "note" in change else ""
        text = one_line(f"{what}{by}, {local_time(change['time'])}{note}")
        entries.append((change["time"], render.styled(text, "dim")))
    return "\n".join(text for _, text in sorted(entries))


HISTORY = Command(
    "List every version of a memory, oldest first.",
    history,
    arguments="[ID]",
    options=shared.TARGET,
    example="engram history 3f9a1c2e",
)
