"""What commands have in common: their filters, their way to the service, and who is asking."""

from __future__ import annotations

import sys

from buffer import caller
from buffer.api.filters import Filters
from buffer.cli.command import JSON, Args, Option
from buffer.cli.terminal import print_json, printable, warn
from buffer.errors import Refused, UsageError
from buffer.home import Home
from buffer.phrases import WIDEN
from engram import connection

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any, TypeVar

    from buffer.api.request import Naming, Outcome, Parameters, Remarks, Request

    A = TypeVar("A", bound=Mapping[str, Any])
    N = TypeVar("N", bound=Naming)
    P = TypeVar("P", bound=Parameters)
    Read = TypeVar("Read", bound=Remarks)

FILTERS = {name: field.option for name, field in Filters.fields.items() if field.option}
LIMIT = Option("-n --limit N", "how many (default 10, at most 100)")
TARGET = [Option("--last", "the last memory written on purpose, in place of an id"), JSON]


def filters_but(*left_out: str) -> list[Option]:
    return [option for name, option in FILTERS.items() if name not in left_out]


def filtered(request: P, args: Args) -> P:
    """With the filters that were given, as they are meant in this folder and time zone."""
    given = {
        option.name: value
        for option in args.options
        if option.name in FILTERS and (value := _value(option, args))
    }
    if given.keys() >= {"project", "all_projects"}:
        raise UsageError("give --project or --all-projects, not both")
    return connection.as_meant_here(request.but(**given))


def _value(option: Option, args: Args) -> object:
    if not option.takes_value:
        return args.has(option.name)
    if "KEY=VALUE" in option.spelling:
        return args.pairs(option.name)
    return args.texts(option.name) if option.repeats else args.text(option.name)


def targeted(request: N, args: Args, ids: list[str] | None = None) -> N:
    """With the memory that was named. `ids` is for a command that takes other words too."""
    ids = args.words if ids is None else ids
    if bool(ids) == args.has("last"):
        raise UsageError("give an id, or --last")
    return request.but(id=ids[0]) if ids else request.but(last=True)


def read(request: Request[Read]) -> Read:
    """A query, as whoever is at this command line."""
    asking = request.but(asker=caller.calling_agent())
    return connection.read(Home(), asking, person=caller.is_person())


def do(request: Request[A], *, timeout: float | None = 60) -> A:
    """An operation, as whoever is at this command line."""
    asking = request.but(asker=caller.possible_agent())
    return connection.ask(Home(), asking, person=caller.is_person(), timeout=timeout)


def output(args: Args, answer: A, text: str | Callable[[A], str], aside: str = "") -> None:
    """JSON if asked for, else text, with notices, a note and the `aside` on stderr."""
    if args.has("json"):
        print_json(answer)
        return
    if shown := text(answer) if callable(text) else text:
        print(shown)
    for remark in filter(None, [*answer.get("notices", ()), answer.get("note"), aside]):
        warn(with_flags(remark))


def with_flags(remark: str) -> str:
    return remark.replace(WIDEN, "Add --all-projects to see them.")


def outcome(answer: Outcome) -> str:
    return f"{answer['status']} {answer['id'][:8]}"


def agrees(question: str) -> bool:
    print(printable(f"{question} [y/N] "), end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def require_consent(args: Args, question: str) -> None:
    """`--yes`, or a yes at the terminal."""
    if args.has("yes"):
        return
    if not sys.stdin.isatty():
        raise Refused(f"{question} There is no terminal to ask at; add --yes.")
    if not agrees(question):
        raise Refused("nothing was changed")
