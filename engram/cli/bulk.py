"""What `forget`, `restore` and `purge` share when they are given filters in place of an id."""

from __future__ import annotations

import sys

from buffer.cli.command import Option
from buffer.cli.terminal import one_line
from buffer.errors import UsageError
from buffer.phrases import plural
from buffer.wire import Json
from engram.cli import render, shared

_NOT_FOR_CHANGES = ("as_of", "confirmed", "project")
_FILTERS = [
    Option("--project NAME", "only this project (without it, every project)"),
    *(option for option in shared.FILTERS if option.name not in _NOT_FOR_CHANGES),
]
OPTIONS = [
    *_FILTERS,
    Option("--dry-run", "only show what the filters match"),
    Option("-y --yes", "do not ask"),
    *shared.TARGET,
]


def is_wanted(args: Json) -> bool:
    filtered = any(args[option.name] not in (None, [], True) for option in _FILTERS)
    named = bool(args["words"] or args["last"])
    if filtered == named:
        raise UsageError("give an id, --last, or filters, and only one of these")
    if named and args["dry_run"]:
        raise UsageError("--dry-run goes with filters")
    return filtered


def change(args: Json, action: str, question: str) -> Json | None:
    """Show what matches, ask, and act on just that. None after a dry run."""
    for option in _FILTERS:
        if args[option.name] == "":
            raise UsageError(f"{option.flags[-1]} is empty")
    params = shared.filter_params(dict.fromkeys(_NOT_FOR_CHANGES) | args)
    found = shared.do("matches", params | {"action": action}, timeout=None)
    if args["dry_run"]:
        shared.output(args, found, _preview)
        return None
    print(_preview(found), file=sys.stderr)
    if found["count"] or found["whole_project"]:
        shared.require_consent(args, question.format(plural(found["count"], "memory")))
    return shared.do(f"{action}-matching", params | {"through": found["through"]}, timeout=None)


def outcome(answer: Json) -> str:
    """For one memory, too."""
    what = answer["id"][:8] if "id" in answer else plural(answer["count"], "memory")
    return f"{answer['status']} {what}{with_derived(answer.get('derived', 0))}"


def with_derived(count: int) -> str:
    return f", with {plural(count, 'memory')} derived from that" if count else ""


def beyond_reach(answer: Json) -> str:
    places = "".join(f"\n  {one_line(place)}" for place in answer["beyond_reach"])
    return f"Engram cannot erase it from:{places}"


def _preview(found: Json) -> str:
    lines = [render.line(each | {"text": one_line(each["text"], 80)}) for each in found["sample"]]
    if more := found["count"] - len(lines):
        lines.append(f"… and {more:,} more")
    projects = ", ".join(
        f"{n:,} in {name or 'no project'}" for name, n in found["projects"].items()
    )
    lines.append(
        one_line(
            f"Matching: {plural(found['count'], 'memory')}" + f" ({projects})" * bool(projects)
        )
    )
    remarks = {
        "confirmed": "Confirmed among them: {:,}",
        "derived": "Derived from them, and erased with them: {:,}",
        "only_in_history": "Left, as past versions of memories that do not match: {:,}",
    }
    lines += [remark.format(found[name]) for name, remark in remarks.items() if found[name]]
    if found["whole_project"]:
        lines.append(one_line(f"The project {found['whole_project']} goes too, with its names"))
    return "\n".join(lines)
