"""What commands have in common: their filters, their way to the service, and who is asking."""

from __future__ import annotations

import sys

from buffer import caller
from buffer.api.filters import Filters
from buffer.cli.command import JSON, Option, parse_pairs
from buffer.cli.terminal import print_json, printable, warn
from buffer.errors import Refused, UsageError
from buffer.home import Home
from buffer.observation import KINDS, utf8_size
from buffer.project import current_place
from engram import connection
from engram.connection import absolute_project as absolute_project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from buffer.wire import Json

FILTERS = [
    Option("--project NAME", "only this project, and preferences"),
    Option("--all-projects", "every project"),
    Option("--kind KIND...", "only this kind", KINDS),
    Option("--agent NAME", "only what this agent wrote"),
    Option("--tag TAG...", "only with this tag"),
    Option("--source NAME", "only what came through this source"),
    Option("--thread ID", "only this conversation"),
    Option("--data KEY=VALUE...", "only with this field"),
    Option("--since TIME", "from a date, or a time ago such as 3d"),
    Option("--until TIME", "up to and including a date"),
    Option("--as-of TIME", "what was believed then, replaced versions included"),
    Option("--confirmed", "only what a person wrote or ratified"),
]
LIMIT = Option("-n --limit N", "how many (default 10, at most 100)")
TARGET = [Option("--last", "the last memory written on purpose, in place of an id"), JSON]


def filter_params(args: Json) -> Json:
    params = {option.name: args[option.name] for option in FILTERS if args[option.name]}
    if args["project"] and args["all_projects"]:
        raise UsageError("give --project or --all-projects, not both")
    if args["data"]:
        params["data"] = parse_pairs(args["data"])
    return connection.as_meant_here(Filters(**params)).params | {
        "here": current_place(),
        "limit": args.get("limit"),
    }


def target_params(args: Json) -> Json:
    if bool(args["words"]) == bool(args["last"]):
        raise UsageError("give an id, or --last")
    return {"last": True} if args["last"] else {"id": args["words"][0]}


def ask(name: str, params: Json) -> Json:
    """A read, as whoever is at this command line."""
    utf8_size(params.get("query", ""), "the query")
    asking = params | {"asker": caller.calling_agent()}
    return connection.query(Home(), name, asking, person=caller.is_person())


def do(operation: str, params: Json | None = None, *, timeout: float | None = 60) -> Json:
    """An operation, as whoever is at this command line."""
    asking = (params or {}) | {"asker": caller.possible_agent()}
    return connection.call(Home(), operation, asking, person=caller.is_person(), timeout=timeout)


def output(args: Json, answer: Json, as_text: Callable[[Json], str]) -> None:
    """JSON if asked for, else text, with notes and notices on stderr."""
    if args["json"]:
        print_json(answer)
        return
    if text := as_text(answer):
        print(text)
    for notice in [*answer.get("notices", ()), *filter(None, [answer.get("note")])]:
        warn(notice)


def outcome(answer: Json) -> str:
    return f"{answer['status']} {answer['id'][:8]}"


def require_consent(args: Json, question: str) -> None:
    """`--yes`, or a yes at the terminal."""
    if args["yes"]:
        return
    if not sys.stdin.isatty():
        raise Refused(f"{question} There is no terminal to ask at; add --yes.")
    print(printable(f"{question} [y/N] "), end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise Refused("nothing was changed")
