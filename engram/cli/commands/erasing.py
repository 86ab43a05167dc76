"""`engram forget`, `restore` and `purge`, of one memory or of all that match filters."""

from __future__ import annotations

import sys

from buffer.api import erasing
from buffer.api.reading import History
from buffer.api.request import Request
from buffer.cli.command import Args, Command, Option
from buffer.cli.terminal import one_line
from buffer.errors import UsageError
from buffer.phrases import plural
from engram.cli import render, shared

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    Action = Literal["forget", "restore", "purge"]
    Change = Request[erasing.Changed]

_FILTERS = [
    Option("--project NAME", "only this project (without it, every project)"),
    *shared.filters_but("as_of", "confirmed", "project"),
]
_OPTIONS = [
    *_FILTERS,
    Option("--dry-run", "only show what the filters match"),
    Option("-y --yes", "do not ask"),
    *shared.TARGET,
]


def _by_filters(args: Args) -> bool:
    filtered = any(args.has(option.name) for option in _FILTERS if option.name != "all_projects")
    named = bool(args.words or args.has("last"))
    if filtered == named:
        raise UsageError("give an id, --last, or filters, and only one of these")
    if named and args.has("dry_run"):
        raise UsageError("--dry-run goes with filters")
    return filtered


def _change_matching(args: Args, action: Action, request: Change, question: str) -> None:
    """Show what matches, ask, and act on just that."""
    for option in _FILTERS:
        if option.takes_value and not option.repeats and "" in args.texts(option.name):
            raise UsageError(f"{option.flags[-1]} is empty")
    request = shared.filtered(request, args)
    found = shared.do(erasing.Matches(action=action, **request.params), timeout=None)
    if args.has("dry_run"):
        shared.output(args, found, _preview)
        return
    print(_preview(found), file=sys.stderr)
    if found["count"] or found["whole_project"]:
        shared.require_consent(args, question.format(plural(found["count"], "memory")))
    answer = shared.do(request.but(through=found["through"]), timeout=None)
    lines = [f"{answer['status']} {plural(answer['count'], 'memory')}{_with_derived(answer)}"]
    if action == "purge" and answer["count"]:
        lines.append(render.beyond_reach(answer["beyond_reach"]))
    shared.output(args, answer, "\n".join(lines))


def _outcome(answer: erasing.Hid | erasing.Purged) -> str:
    return shared.outcome(answer) + _with_derived(answer)


def _with_derived(answer: erasing.Changed | erasing.Hid | erasing.Preview | erasing.Purged) -> str:
    count = answer.get("derived")
    return f", with {plural(count, 'memory')} derived from that" if count else ""


def _preview(found: erasing.Preview) -> str:
    lines = [render.line(each | {"text": one_line(each["text"], 80)}) for each in found["sample"]]
    if more := found["count"] - len(lines):
        lines.append(f"… and {more:,} more")
    projects = ", ".join(
        f"{n:,} in {name or 'no project'}" for name, n in found["projects"].items()
    )
    where = f" ({projects})" if projects else ""
    lines.append(one_line(f"Matching: {plural(found['count'], 'memory')}{where}"))
    counts = {
        "Confirmed among them": found["confirmed"],
        "Derived from them, and erased with them": found["derived"],
        "Left, as past versions of memories that do not match": found["only_in_history"],
    }
    lines += [f"{label}: {count:,}" for label, count in counts.items() if count]
    if found["whole_project"]:
        lines.append(one_line(f"The project {found['whole_project']} goes too, with its names"))
    return "\n".join(lines)


def forget(args: Args) -> None:
    if _by_filters(args):
        _change_matching(args, "forget", erasing.ForgetMatching(), "Forget {}?")
    else:
        shared.output(args, shared.do(shared.targeted(erasing.Forget(), args)), _outcome)


FORGET = Command(
    "Hide a memory, or all that match filters, with what quotes it. `restore` undoes it.",
    forget,
    arguments="[ID]",
    options=_OPTIONS,
    example="engram forget --last\nengram forget --project shop --source shell --until 2026-01-31",
)


def restore(args: Args) -> None:
    if _by_filters(args):
        _change_matching(args, "restore", erasing.RestoreMatching(), "Restore {}?")
    else:
        shared.output(args, shared.do(shared.targeted(erasing.Restore(), args)), _outcome)


RESTORE = Command(
    "Bring back forgotten memories; with --last, the last one forgotten.",
    restore,
    arguments="[ID]",
    options=_OPTIONS,
    example="engram restore 3f9a1c2e\nengram restore --project shop",
)


def purge(args: Args) -> None:
    if _by_filters(args):
        question = "Erase {} and all history of them for good?"
        _change_matching(args, "purge", erasing.PurgeMatching(), question)
        return
    latest = shared.read(shared.targeted(History(), args))["versions"][-1]
    derived = _with_derived(shared.do(erasing.Matches(action="purge", id=latest["id"])))
    text = one_line(str(latest.get("text", "")), 60)
    shared.require_consent(args, f'Erase "{text}" and its history for good{derived}?')
    answer = shared.do(erasing.Purge(id=latest["id"]), timeout=None)
    places = render.beyond_reach(answer["beyond_reach"])
    shared.output(args, answer, f"{_outcome(answer)}\n{places}")


PURGE = Command(
    "Erase a memory, or all that match filters, from every file. It cannot be undone.",
    purge,
    arguments="[ID]",
    options=_OPTIONS,
    example="engram purge 3f9a1c2e\nengram purge --project old-client --dry-run",
)
